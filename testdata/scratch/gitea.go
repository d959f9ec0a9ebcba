package scratch

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

const giteaSettings = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = OFF
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// Gitea is a real Gitea on loopback. The box's git and tea are logged in to it as the user "me".
type Gitea struct {
	// URL has no slash at its end.
	URL string
	// Token is that of "me".
	Token string

	box *Box
	// command starts the program with its settings and a HOME of its own.
	command []string
}

// Gitea starts a server that ends with the test. That takes some seconds, so let subtests share it.
func (b *Box) Gitea() *Gitea {
	b.T.Helper()
	b.NeedForgeTools("gitea", "tea")
	port, home := freePort(b.T), b.Path("gitea")
	g := &Gitea{URL: fmt.Sprintf("http://127.0.0.1:%d", port), box: b}
	g.command = []string{"HOME=" + home, "gitea", "--work-path", home, "--config", home + "/app.ini"}
	b.Write("gitea/app.ini", fmt.Sprintf(giteaSettings, port))
	g.run("migrate")
	g.Token = g.AddUser("me")

	log, err := os.Create(b.Path("gitea.log"))
	if err != nil {
		b.T.Fatal(err)
	}
	defer log.Close()
	server := exec.Command("env", append(g.command, "web")...)
	server.Dir, server.Env, server.Stdout, server.Stderr = home, b.Env, log, log
	if err := server.Start(); err != nil {
		b.T.Fatal(err)
	}
	b.T.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	Eventually(b.T, "Gitea starts", func() bool {
		_, err := g.request(http.MethodGet, "version", "")
		return err == nil
	})
	g.LogIn(b, "me", g.Token)
	return g
}

func (g *Gitea) run(args ...string) string {
	g.box.T.Helper()
	result := g.box.Run("gitea", append(g.command, args...)...)
	if result.Code != 0 {
		g.box.T.Fatalf("gitea %q: %s", args, result.Output())
	}
	return result.Stdout
}

// AddUser creates a user who is no administrator, and returns their token.
func (g *Gitea) AddUser(name string) string {
	g.box.T.Helper()
	output := g.run("admin", "user", "create", "--username", name, "--email", name+"@example.com", "--random-password",
		"--must-change-password=false", "--admin=false", "--access-token", "--access-token-scopes", "all")
	_, token, _ := strings.Cut(output, "created... ")
	token, _, _ = strings.Cut(token, "\n")
	return token
}

// LogIn makes the git and tea of a box act as a user.
func (g *Gitea) LogIn(b *Box, user, token string) {
	b.T.Helper()
	b.NeedForgeTools("tea")
	b.Write("home/.git-credentials", strings.Replace(g.URL, "//", "//"+user+":"+token+"@", 1)+"\n")
	b.Must(".", "git config --global credential.helper store; tea login add --name local --url "+g.URL+" --token "+token)
}

// Repo creates the empty repository me/name, whose default branch is main, and returns its URL.
func (g *Gitea) Repo(name string) string {
	g.box.T.Helper()
	g.API(http.MethodPost, "user/repos", fmt.Sprintf(`{"name": %q, "default_branch": "main"}`, name))
	return g.URL + "/me/" + name + ".git"
}

// API sends a request that has to succeed to a route below /api/v1/, as "me", and returns the reply.
func (g *Gitea) API(method, route, body string) string {
	g.box.T.Helper()
	reply, err := g.request(method, route, body)
	if err != nil {
		g.box.T.Fatal(err)
	}
	return reply
}

func (g *Gitea) request(method, route, body string) (string, error) {
	request, err := http.NewRequest(method, g.URL+"/api/v1/"+route, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "token "+g.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s %s", method, route, response.Status, reply)
	}
	return string(reply), err
}
