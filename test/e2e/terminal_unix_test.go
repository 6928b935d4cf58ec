//go:build unix

package e2e

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// atTerminal runs a command as a person would, who types something once asked [y/N].
func atTerminal(t *testing.T, typed string, args ...string) outcome {
	t.Helper()
	cmd := command(t, args...)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(30*time.Second, func() {
		t.Error("it did not end")
		_ = cmd.Process.Kill()
	}).Stop()
	question, _ := bufio.NewReader(terminal).ReadString(']')
	if _, err := io.WriteString(terminal, typed); err != nil {
		t.Error(err)
	}
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	_ = cmd.Wait() // the exit code says it
	return outcome{stdout.String(), question, cmd.ProcessState.ExitCode()}
}

func TestAnOperatorKeyNeedsAPersonsYes(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	create := []string{"keys", "create", "boss", "--scopes", "Operator", "--keys", keys.path}
	const controlC, controlD = "\x03", "\x04"
	for _, typed := range []string{"\n", "no\n", controlD, controlC} {
		atTerminal(t, typed, create...).failsWith(t, "Operator key", "[y/N]")
	}
	if _, err := os.Stat(keys.path + ".lock"); err == nil {
		t.Error("a refusal left a lock file, which shuts callers out")
	}
	if got := atTerminal(t, "y\n", create...); got.exit != 0 || !keyAlone.MatchString(got.stdout) {
		t.Errorf("a yes gave %+v", got)
	}
	contains(t, keys.run("list").stdout, "boss", "Operator")
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	for path, s := range map[string]*server{"/tools/get_quote": start(t, "serve"), "/v1/get_quote": loneGateway(t)} {
		c := s.dial(t).post(path, len(fxQuote), "", "Authorization: Bearer "+sharedToken, "Expect: 100-continue")
		if status := c.reply().status; status != http.StatusContinue {
			t.Fatalf("%s gave %d", path, status)
		}
		if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		s.logged(t, "draining")
		contains(t, c.send(fxQuote).reply().ok().body, `"source":"demo"`)
		if <-s.exited; !s.cmd.ProcessState.Success() {
			t.Errorf("%s: %v", path, s.cmd.ProcessState)
		}
		omits(t, s.logs(), "did not finish")
	}
}

func TestDoctorFindsSecretsThatOthersCanRead(t *testing.T) {
	t.Parallel()
	keys, token := newKeyring(t), writeFile(t, t.TempDir(), "token", sharedToken)
	keys.create("agent")
	for _, path := range []string{keys.path, token} {
		if err := os.Chmod(path, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, run(t, "", "doctor", "--keys", keys.path, "--gateway-token-file", token).stdout, "FAIL  keys",
		"FAIL  token", "chmod 600")
}
