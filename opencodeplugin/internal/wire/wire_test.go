package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestReplies(t *testing.T) {
	handle := func(_ context.Context, method string, params json.RawMessage) (any, error) {
		switch method {
		case "panic":
			panic("boom")
		case "fail":
			return "ignored", errors.New("no")
		}
		return params, nil
	}
	for _, tt := range []struct{ name, in, out, err string }{
		{"result", `{"id":1,"method":"echo","params":["a\nb"]}`, `{"id":1,"result":["a\nb"]}`, ""},
		{"error", `{"id":2,"method":"fail"}`, `{"id":2,"error":"no"}`, ""},
		{"panic", `{"id":3,"method":"panic"}`, `{"id":3,"error":"internal error: boom"}`, ""},
		{"panic in a notice", `{"method":"panic"}` + "\n" + `{"id":4,"method":"echo","params":1}`, `{"id":4,"result":1}`, ""},
		{"reply that nobody waits for", `{"id":5,"result":1}`, "", ""},
		{"not JSON", "hello", "", "cannot read a message"},
		{"too long", strings.Repeat(" ", MaxLine+1), "", "over the limit of 64 MiB"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var out bytes.Buffer
			err := New(&out).Serve(t.Context(), strings.NewReader(tt.in+"\n"), handle)
			if (err == nil) != (tt.err == "") || err != nil && !strings.Contains(err.Error(), tt.err) {
				t.Errorf("error %v, want %q", err, tt.err)
			}
			if got := strings.TrimSpace(out.String()); got != tt.out {
				t.Errorf("wrote %s, want %s", got, tt.out)
			}
		})
	}
}

// More requests wait on the peer than may be busy, and the peer answers none until it has them all.
func TestWaitingRequestsLetRepliesThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests = 3 * maxBusy
		serverIn, peerOut := io.Pipe()
		peerIn, serverOut := io.Pipe()
		defer peerOut.Close()
		defer serverOut.Close()
		server, peer := New(serverOut), New(peerOut)
		relay := func(ctx context.Context, method string, params json.RawMessage) (any, error) {
			Await(ctx, 0)
			var result int
			err := server.Call(ctx, method, params, &result)
			return result, err
		}
		var arrived, answered sync.WaitGroup
		arrived.Add(requests)
		echo := Handler(func(ctx context.Context, _ string, params json.RawMessage) (any, error) {
			Await(ctx, 0)
			arrived.Done()
			arrived.Wait()
			return params, nil
		})
		go func() { _ = server.Serve(t.Context(), serverIn, relay) }()
		go func() { _ = peer.Serve(t.Context(), peerIn, echo) }()
		for i := range requests {
			answered.Go(func() {
				var got int
				if err := peer.Call(t.Context(), "echo", i, &got); err != nil || got != i {
					t.Errorf("request %d: got %d, %v", i, got, err)
				}
			})
		}
		answered.Wait()
	})
}

func TestASlowRequestHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		handle := func(_ context.Context, method string, _ json.RawMessage) (any, error) {
			if method == "slow" {
				time.Sleep(grace / 2)
			}
			return method, nil
		}
		err := New(&out).Serve(t.Context(), strings.NewReader(`{"id":1,"method":"slow"}`+"\n"+`{"id":2,"method":"quick"}`), handle)
		if want := `{"id":2,"result":"quick"}` + "\n" + `{"id":1,"result":"slow"}` + "\n"; err != nil || out.String() != want {
			t.Errorf("%v; wrote\n%s", err, &out)
		}
	})
}

func TestHeartbeatStopsAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		stuck := func(ctx context.Context, _ string, _ json.RawMessage) (any, error) {
			Await(ctx, 3*heartbeat)
			time.Sleep(time.Minute)
			return true, nil
		}
		New(&out).answer(t.Context(), stuck, message{ID: 1}, func() {})
		if want := strings.Repeat(`{"id":1,"working":true}`+"\n", 3) + `{"id":1,"result":true}` + "\n"; out.String() != want {
			t.Errorf("wrote\n%swant\n%s", &out, want)
		}
	})
}
