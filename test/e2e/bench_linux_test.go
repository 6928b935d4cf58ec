package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

// What the benchmarks of the built binary share. Each repeats its own work, so they are run with -benchtime 1x.

// startPeer builds and runs a command of internal/bench.
func startPeer(b *testing.B, name string, args ...string) *server {
	b.Helper()
	program := filepath.Join(b.TempDir(), name)
	if output, err := exec.Command("go", "build", "-o", program, "../bench/"+name).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return launch(b, exec.Command(program, args...))
}

// runner is a call, and the process that answers it.
type runner struct {
	pid  int
	call func()
}

// posting sends one request over and over, and drops the reply, so that the client takes little of the machine.
func (s *server) posting(b testing.TB, path, body string, headers ...string) runner {
	header := http.Header{"Content-Type": {"application/json"}}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	return runner{s.cmd.Process.Pid, func() {
		post, _ := http.NewRequest(http.MethodPost, s.url+path, strings.NewReader(body)) // the URL is sound
		post.Header = header
		response, err := client.Do(post)
		if err != nil {
			b.Fatal(err)
		}
		defer response.Body.Close()
		var end ending
		if _, err := io.Copy(io.Discard, io.TeeReader(response.Body, &end)); err != nil ||
			response.StatusCode != http.StatusOK ||
			bytes.Contains(end, []byte(`"isError":true`)) || bytes.Contains(end, []byte(`"error":{`)) {
			b.Fatalf("%s: %s %v %s", path, response.Status, err, end)
		}
	}}
}

// ending keeps the last of what is written: all of a failure, or the end of a result.
type ending []byte

func (e *ending) Write(p []byte) (int, error) {
	const kept = 2000
	*e = append((*e)[max(0, len(*e)-kept):], p[max(0, len(p)-kept):]...)
	return len(p), nil
}

// pipe is a tickside mcp that is asked one thing at a time.
type pipe struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func startPipe(b testing.TB, args ...string) *pipe {
	b.Helper()
	cmd := command(b, append([]string{"mcp"}, args...)...)
	in, _ := cmd.StdinPipe() // Start reports what would fail these
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		in.Close()
		_ = cmd.Wait() // a failure has shown in a reply by now
	})
	return &pipe{cmd, in, bufio.NewReaderSize(out, 64<<20)}
}

// ask sends a line, and returns the reply, which is valid until the next.
func (p *pipe) ask(b testing.TB, line string) []byte {
	_, _ = io.WriteString(p.in, line+"\n") // the read reports a process that has gone
	answer, err := p.out.ReadSlice('\n')
	if err != nil {
		b.Fatal(err)
	}
	return answer
}

func (p *pipe) asking(b testing.TB, line string) runner {
	return runner{p.cmd.Process.Pid, func() { succeeded(b, p.ask(b, line)) }}
}

// succeeded requires the reply to a tools/call to be no error.
func succeeded(b testing.TB, reply []byte) {
	if bytes.LastIndex(reply, []byte(`"isError":false`)) < 0 { // it is near the end, and this search is timed too
		b.Fatalf("%.500s", reply)
	}
}

// timings are the elapsed times of many calls.
type timings []time.Duration

func (t *timings) add(call func()) {
	began := time.Now()
	call()
	*t = append(*t, time.Since(began))
}

func (t timings) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(t))[len(t)*p/100]
}

func (t timings) median() time.Duration { return t.percentile(50) }

// cost is what a runner's calls took.
type cost struct {
	cpu time.Duration // of its process, for one call
	timings
}

// inTurns lets the runners call in turns, so that other load on the machine falls on all alike.
// A first turn warms them up.
func inTurns(turns, callsPerTurn int, runners ...runner) []cost {
	costs := make([]cost, len(runners))
	for turn := range turns + 1 {
		for i, c := range runners {
			if turn == 1 {
				costs[i] = cost{cpu: -bench.CPUTime(c.pid)}
			}
			for range callsPerTurn {
				costs[i].add(c.call)
			}
		}
	}
	for i, c := range runners {
		costs[i].cpu = (costs[i].cpu + bench.CPUTime(c.pid)) / time.Duration(turns*callsPerTurn)
	}
	return costs
}

// atMost fails the benchmark if a ÷ b is above its target.
func atMost(b *testing.B, what string, a, of time.Duration, target float64) {
	b.Helper()
	if float64(a) > target*float64(of) {
		b.Errorf("%s is %s, above its target of %v", what, bench.Ratio(a, of), target)
	}
}
