//go:build external && unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tickside/tickside/internal/fake/oandatest"
)

// pageBlock matches a fenced block, and the name of the file that the paragraph before it says to save it as.
var pageBlock = regexp.MustCompile("(?m)(?:[Ss]ave this as `([^`]+)`.*(?:\n.+)*\n\n)?^```(\\w+)\n((?s:.*?))^```")

var serveCommand = regexp.MustCompile(`(?m)^(tickside|go run \S+) serve\b.*$`)

func TestTheCommandsInTheReadmeAndTheGuidesWork(t *testing.T) {
	t.Parallel()
	guides, _ := filepath.Glob(filepath.Join(repository, "docs", "guides", "*.md"))
	if len(guides) == 0 {
		t.Fatal("there are no guides")
	}
	for _, path := range append(guides, filepath.Join(repository, "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			reader := newPageReader(t)
			for _, block := range pageBlock.FindAllStringSubmatch(readText(t, path), -1) {
				switch file, language, text := block[1], block[2], block[3]; {
				case file != "":
					reader.save(file, text)
				case language == "sh":
					reader.enter(text)
				case language == "text":
					reader.expect(text)
				}
			}
			if reader.commands == 0 {
				t.Error("the page has no command")
			}
		})
	}
}

// pageReader follows a page as a newcomer would: in an empty folder, with a second terminal for the server.
type pageReader struct {
	t           *testing.T
	dir         string
	environment []string
	server      *server
	commands    int
	printed     string // by the last block
}

func newPageReader(t *testing.T) *pageReader {
	t.Helper()
	home, bin := t.TempDir(), t.TempDir()
	if err := os.Symlink(binary, filepath.Join(bin, "tickside")); err != nil {
		t.Fatal(err)
	}
	environment := []string{
		"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH"), "GOBIN=" + t.TempDir(), "GOPROXY=off",
		"TICKSIDE_LISTEN=127.0.0.1:0", "OANDA_TOKEN=" + oandatest.Token,
	}
	// With another home, Go would download and compile everything again.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		environment = append(environment, name+"="+strings.TrimSpace(string(value)))
	}
	return &pageReader{t: t, dir: t.TempDir(), environment: environment}
}

// save points an OANDA account at a fake.
func (r *pageReader) save(name, text string) {
	if strings.Contains(text, "driver: oanda") {
		text += fmt.Sprintf("    url: %s\n    practice: true\n", oandatest.New(r.t).URL)
		text = regexp.MustCompile(`account: \S+`).ReplaceAllString(text, "account: "+oandatest.Account)
	}
	if err := os.MkdirAll(filepath.Join(r.dir, filepath.Dir(name)), 0o700); err != nil {
		r.t.Fatal(err)
	}
	writeFile(r.t, r.dir, name, text)
}

func (r *pageReader) shell(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = r.dir
	cmd.Env = r.environment
	if strings.HasPrefix(script, "go ") {
		cmd.Dir = repository
	}
	return cmd
}

// enter runs a block. A serve command comes last in its block, and replaces any earlier server.
func (r *pageReader) enter(block string) {
	r.commands++
	r.printed = ""
	serve := serveCommand.FindString(block)
	if serve != "" {
		r.stopServer()
	}
	if script := strings.TrimSpace(serveCommand.ReplaceAllString(block, "")); script != "" {
		r.run(script)
	}
	if serve == "" {
		return
	}
	cmd := r.shell(serve)
	// go run leaves its child running when it is killed, so the whole group is.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.server = launch(r.t, cmd)
	r.t.Cleanup(r.stopServer)
	r.server.get(r.t, "/ui").ok()
}

func (r *pageReader) stopServer() {
	if r.server != nil {
		_ = syscall.Kill(-r.server.cmd.Process.Pid, syscall.SIGKILL) // it may have ended already
		<-r.server.exited
		r.server = nil
	}
}

// run keeps a script's variables for the next one, as a terminal does.
func (r *pageReader) run(script string) {
	if r.server != nil {
		script = strings.ReplaceAll(script, "127.0.0.1:8000", r.server.address())
	}
	cmd := r.shell(script)
	cmd.Args[len(cmd.Args)-1] = "touch ~/variables; source ~/variables\n" + script +
		"\nfor name in $(compgen -v | grep '^[a-z]'); do declare -p $name; done > ~/variables"
	printed, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s\nfailed (%v):\n%s", script, err, printed)
	}
	r.printed = string(printed)
}

// expect looks for each line in the last block's output. A run of spaces may have any length, and … matches anything.
func (r *pageReader) expect(lines string) {
	for line := range strings.Lines(lines) {
		pattern := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
		pattern = strings.NewReplacer(" ", " +", "…", ".*").Replace(pattern)
		if !regexp.MustCompile(`(?m)^ *` + pattern + ` *$`).MatchString(r.printed) {
			r.t.Errorf("the page shows\n%sbut the output is\n%s", line, r.printed)
		}
	}
}
