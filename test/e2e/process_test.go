package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// binary is the product, built once; with the race detector if the tests have it.
var binary string

const repository = "../.."

func TestMain(m *testing.M) {
	// These tests mostly wait for other processes, so more can run at once than there are cores. -parallel overrides it.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "tickside-e2e-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "tickside.exe")
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", raceEnabled()), "-o", binary, "./cmd/tickside")
	build.Dir, build.Stderr = repository, os.Stderr
	code := 1
	if build.Run() == nil {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var environmentSetting = regexp.MustCompile(`^[A-Z_]+=`)

// command prepares the binary with an empty home, so that it never sees the
// developer's keys or state. Leading arguments such as MAX_BARS=5000 go to its environment.
func command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	home := t.TempDir()
	env := []string{
		"HOME=" + home, "APPDATA=" + home, "LOCALAPPDATA=" + home, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"GORACE=atexit_sleep_ms=0",
	}
	for len(args) > 0 && environmentSetting.MatchString(args[0]) {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.Command(binary, args...)
	cmd.Env = env
	return cmd
}

type outcome struct {
	stdout, stderr string
	exit           int
}

// run runs a command to its end.
func run(t testing.TB, stdin string, args ...string) outcome {
	t.Helper()
	cmd := command(t, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code says it
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// server is a running serve or gateway.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}

	mutex sync.Mutex
	log   bytes.Buffer
}

func (s *server) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.Write(p)
}

// logs returns its standard error so far.
func (s *server) logs() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}

// finalLogs stops the server and returns all its standard error, with the lines that were waiting to be written.
func (s *server) finalLogs() string {
	if s.cmd.Process.Signal(os.Interrupt) != nil {
		s.kill()
	}
	<-s.exited
	return s.logs()
}

func (s *server) address() string { return strings.TrimPrefix(s.url, "http://") }

func (s *server) kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.exited
}

var listening = regexp.MustCompile(`"msg":"listening".*"url":"http://\S*:(\d+)"`)

// start runs a server, on a free loopback port unless args has --listen, until the test ends.
func start(t testing.TB, args ...string) *server {
	t.Helper()
	if !slices.Contains(args, "--listen") {
		args = slices.Concat(args, []string{"--listen", "127.0.0.1:0"})
	}
	return launch(t, command(t, args...))
}

func launch(t testing.TB, cmd *exec.Cmd) *server {
	t.Helper()
	s := &server{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = s
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // tests read ProcessState
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.kill()
		if _, report, found := strings.Cut(s.logs(), "DATA RACE"); found {
			t.Errorf("the server has a data race:%s", report)
		}
	})
	eventually(t, "the server listens", func() bool {
		select {
		case <-s.exited:
			t.Fatalf("%v ended:\n%s", cmd.Args[1:], s.logs())
		default:
		}
		if match := listening.FindStringSubmatch(s.logs()); match != nil {
			s.url = "http://127.0.0.1:" + match[1]
		}
		return s.url != ""
	})
	return s
}

// eventually waits for a condition. Its deadline only stops a hang; it measures nothing.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func writeFile(t testing.TB, dir, name, contents string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
