//go:build unix

package jsonl

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func mustAppend(t *testing.T, f File, records ...string) {
	t.Helper()
	for _, record := range records {
		if err := f.Append(record); err != nil {
			t.Error(err)
		}
	}
}

func read(f File) (records []string, err error) {
	for record, err := range Records[string](f) {
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func TestAFIFOHangsNothing(t *testing.T) {
	for name, wantErr := range map[string]bool{"log.jsonl": true, "log.1.jsonl": true, "log.jsonl.lock": false} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
		f := File{Path: filepath.Join(dir, "log.jsonl")}
		_ = f.Append("a")
		if got, err := read(f); (err != nil) != wantErr || !wantErr && len(got) != 1 {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAnOverlongLineIsLeftOut(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "log.jsonl")}
	content := `"a"` + "\r\n" + strings.Repeat("x", maxLine) + `"tail"` + "\n" + `"b"`
	if err := os.WriteFile(f.Path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRecords(t, f, "a", "b")
}

func wantRecords(t *testing.T, f File, want ...string) {
	t.Helper()
	if got, err := read(f); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// child runs one test again in a process of its own, with the log's path in its environment.
func child(t *testing.T, path string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "AUDIT_TEST_PATH="+path)
	return cmd
}

func TestRotation(t *testing.T) {
	long := strings.Repeat("x", 40)
	for name, test := range map[string]struct {
		file        File
		write, want []string
		files       int
	}{
		"never":          {File{}, []string{"a", "b", "c"}, []string{"a", "b", "c"}, 1},
		"exactly full":   {File{MaxBytes: 8}, []string{"a", "b"}, []string{"a", "b"}, 1},
		"one archive":    {File{MaxBytes: 8}, []string{"a", "b", "c", "d", "e"}, []string{"c", "d", "e"}, 2},
		"every archive":  {File{MaxBytes: 8, KeepArchives: true}, []string{"a", "b", "c", "d", "e"}, []string{"e"}, 3},
		"a large record": {File{MaxBytes: 8}, []string{long, "a"}, []string{long, "a"}, 2},
		"line breaks":    {File{}, []string{"a\nb\r\x1b"}, []string{"a\nb\r\x1b"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			test.file.Path = filepath.Join(dir, "log.jsonl")
			mustAppend(t, test.file, test.write...)
			wantRecords(t, test.file, test.want...)
			if files, _ := fs.Glob(os.DirFS(dir), "*.jsonl"); len(files) != test.files {
				t.Errorf("got %q, want %d files", files, test.files)
			}
		})
	}
}

func TestConcurrentProcessesLoseNothing(t *testing.T) {
	const processes, goroutines, each = 5, 10, 20
	var writers sync.WaitGroup
	if path := os.Getenv("AUDIT_TEST_PATH"); path != "" {
		for g := range goroutines {
			writers.Go(func() {
				for i := range each {
					mustAppend(t, File{Path: path, MaxBytes: 500, KeepArchives: true}, strconv.Itoa(os.Getpid())+"/"+strconv.Itoa(g*each+i))
				}
			})
		}
		writers.Wait()
		return
	}
	dir := filepath.Join(t.TempDir(), "new")
	for range processes {
		writers.Go(func() {
			if output, err := child(t, filepath.Join(dir, "log.jsonl")).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	writers.Wait()
	var all []string
	files, _ := fs.Glob(os.DirFS(dir), "*.jsonl")
	for _, name := range files {
		records, _ := read(File{Path: filepath.Join(dir, name)})
		all = append(all, records...)
	}
	slices.Sort(all)
	if want := processes * goroutines * each; len(all) != want || len(slices.Compact(all)) != want || len(files) < 2 {
		t.Errorf("got %d records in %d files, want %d distinct ones", len(all), len(files), want)
	}
}

func TestFullDiskTearsOnlyOneRecord(t *testing.T) {
	if path := os.Getenv("AUDIT_TEST_PATH"); path != "" {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 12, Max: 12}); err != nil {
			t.Fatal(err)
		}
		if err := (File{Path: path}).Append("does not fit"); !errors.Is(err, syscall.EFBIG) {
			t.Fatalf("got %v", err)
		}
		syscall.Exit(0) // A report of coverage would not fit either.
	}
	f := File{Path: filepath.Join(t.TempDir(), "log.jsonl")}
	mustAppend(t, f, "before")
	if output, err := child(t, f.Path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	mustAppend(t, f, "after")
	wantRecords(t, f, "before", "after")
}

func TestStuckLockCostsNoLine(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "log.jsonl")}
	unlock, _ := f.lock()
	mustAppend(t, f, "a")
	unlock()
	wantRecords(t, f, "a")
}

func TestReadingCreatesNoDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	wantRecords(t, File{Path: filepath.Join(dir, "log.jsonl")})
	if _, err := os.Stat(dir); err == nil {
		t.Error("the directory was created")
	}
}

func TestPipeIsRefused(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "log.jsonl")}
	if err := syscall.Mkfifo(f.Path, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := f.Append("a"); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestFilesArePrivateAndBelongToTheDirectorysOwner(t *testing.T) {
	box := scratch.New(t)
	owner := os.Geteuid()
	if owner == 0 {
		owner = 4321
		if err := os.Chown(box.Home, owner, owner); err != nil {
			t.Fatal(err)
		}
	}
	f := File{Path: box.Path("home/state/app/log.jsonl"), MaxBytes: 8}
	mustAppend(t, f, "a")
	box.Must("home", "chmod 644 state/app/log.jsonl")
	mustAppend(t, f, "b", "c")
	for name, mode := range map[string]fs.FileMode{
		"state": 0o700, "state/app": 0o700,
		"state/app/log.jsonl": 0o600, "state/app/log.1.jsonl": 0o600, "state/app/log.jsonl.lock": 0o600,
	} {
		info, err := os.Stat(filepath.Join(box.Home, name))
		if err != nil {
			t.Fatal(err)
		}
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); uid != owner || info.Mode().Perm() != mode {
			t.Errorf("%s: owner %d, mode %v; want %d, %v", name, uid, info.Mode().Perm(), owner, mode)
		}
	}
}
