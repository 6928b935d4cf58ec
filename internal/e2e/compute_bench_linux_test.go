package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// cpuTime adds up the time that the kernel has given the server's threads.
func (s *server) cpuTime(b *testing.B) (total time.Duration) {
	b.Helper()
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.cmd.Process.Pid))
	for _, thread := range threads {
		total += time.Duration(numberAfter(b, thread, ""))
	}
	return total
}

func peakMegabytes(b *testing.B, cmd *exec.Cmd) float64 {
	b.Helper()
	return float64(numberAfter(b, fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "VmHWM:")) / 1024
}

func numberAfter(b testing.TB, path, label string) (number int64) {
	b.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		_, rest, _ := strings.Cut(string(text), label)
		_, err = fmt.Sscan(rest, &number)
	}
	if err != nil {
		b.Fatal(err)
	}
	return number
}

// hit sends a request and drops the reply, so that the client takes little of the machine.
func (s *server) hit(b *testing.B, path, body string) {
	b.Helper()
	response, err := client.Post(s.url+path, "application/json", strings.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatal(response.Status, err)
	}
}

// BenchmarkComputeAgainstBaseline compares servers' CPU time per request. They
// take turns, so that other load on the machine falls on all alike.
func BenchmarkComputeAgainstBaseline(b *testing.B) {
	const requestsPerTurn, mostOfBaseline = 20, 0.5
	baseline := filepath.Join(b.TempDir(), "baseline")
	if output, err := exec.Command("go", "build", "-o", baseline, "./testdata/baseline").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, workload := range []struct {
		name  string
		bars  int
		types []string
	}{{"rsi", 500, []string{"rsi"}}, {"ten", 5000, tenSeries}, {"structure", 5000, structureOutputs}} {
		b.Run(workload.name, func(b *testing.B) {
			body := asJSON(b, object{"symbol": "EURUSD", "timeframe": "H1", "bars": randomWalk(1, workload.bars, 3600, 1.1), "indicators": atDefaults(workload.types...)})
			rest, mcp := start(b, "serve"), start(b, "serve")
			expected, call := rest.post(b, "/", body).ok().body, toolCall(b, "compute", body)
			contains(b, mcp.post(b, "/mcp", call).ok().body, expected)
			plain := launch(b, exec.Command(baseline, writeFile(b, b.TempDir(), "reply.json", expected)))
			runners := []struct {
				*server
				path, body string
				spent      time.Duration
			}{{plain, "/", body, 0}, {rest, "/", body, 0}, {mcp, "/mcp", call, 0}}
			for i, r := range runners {
				r.hit(b, r.path, r.body)
				runners[i].spent = -r.cpuTime(b)
			}
			for b.Loop() {
				for _, r := range runners {
					for range requestsPerTurn {
						r.hit(b, r.path, r.body)
					}
				}
			}
			var micros [3]float64
			for i, r := range runners {
				micros[i] = float64((r.spent + r.cpuTime(b)).Microseconds()) / float64(b.N*requestsPerTurn)
				b.ReportMetric(micros[i], []string{"baseline", "REST", "MCP"}[i]+"-µs")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(micros[1]/micros[0], "REST/baseline")
			b.ReportMetric(micros[2]/micros[1], "MCP/REST")
			if ratio := micros[1] / micros[0]; ratio > mostOfBaseline {
				b.Errorf("REST takes %.2f of the baseline's CPU time, above %v", ratio, mostOfBaseline)
			}
		})
	}
}

// BenchmarkGrowthOfTools runs each at a size and at ten times that.
func BenchmarkGrowthOfTools(b *testing.B) {
	for _, tool := range []struct {
		name, size string
		usual      int
		arguments  object
	}{
		{"compute", "history", 5000, object{"symbol": "DEMO-FX", "timeframe": "5m", "indicators": atDefaults(append(tenSeries, structureOutputs...)...)}},
		{"get_history", "limit", 1000, object{"symbol": "DEMO-FX", "frequency": "5m"}},
	} {
		for _, bars := range []int{tool.usual, 10 * tool.usual} {
			b.Run(fmt.Sprint(tool.name, "/", bars), func(b *testing.B) {
				tool.arguments[tool.size] = bars
				s, body := start(b, "serve"), asJSON(b, tool.arguments)
				before, idle := s.cpuTime(b), peakMegabytes(b, s.cmd)
				for b.Loop() {
					s.hit(b, "/tools/"+tool.name, body)
				}
				b.ReportMetric((s.cpuTime(b)-before).Seconds()*1000/float64(b.N), "CPU-ms")
				b.ReportMetric(peakMegabytes(b, s.cmd)-idle, "MB-above-idle")
			})
		}
	}
}

// BenchmarkGrowthOfComputeCommand writes every value of ten indicators as CSV.
func BenchmarkGrowthOfComputeCommand(b *testing.B) {
	for _, bars := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(bars), func(b *testing.B) {
			file := writeFile(b, b.TempDir(), "bars.csv", barsAsCSV(randomWalk(1, bars, 60, 1.1)))
			var spent time.Duration
			var peak float64
			for b.Loop() {
				cmd := command(b, append([]string{"compute", file, "--csv"}, tenSeries...)...)
				output, err := cmd.StdoutPipe()
				if err != nil || cmd.Start() != nil {
					b.Fatal("cannot start", err)
				}
				// All is computed before the first byte is written, and a full pipe keeps the process alive.
				_, _ = io.CopyN(io.Discard, output, 1)
				peak = max(peak, peakMegabytes(b, cmd))
				_, _ = io.Copy(io.Discard, output)
				if err := cmd.Wait(); err != nil {
					b.Fatal(err)
				}
				spent += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "CPU-ms")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
