package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/sidecar/access"
)

// watchPeak follows a process's peak resident memory until it ends.
// The figure that wait(2) gives would count this process's too.
func watchPeak(pid int) (mebibytes float64) {
	for ; ; time.Sleep(200 * time.Microsecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it fails once the process has gone
		_, peak, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return mebibytes
		}
		_, _ = fmt.Sscan(peak, &mebibytes) // as above
		mebibytes /= 1024
	}
}

// timeCommand gives the median elapsed and CPU times of whole processes, and the peak memory of a first one,
// which is not timed.
func timeCommand(b *testing.B, next func() *exec.Cmd) (cells []string) {
	var elapsed, cpu timings
	var peak float64
	for turn, began := 0, time.Now(); turn < 4 || turn < 20 && time.Since(began) < 2*time.Second; turn++ {
		cmd, stderr := next(), new(strings.Builder)
		cmd.Stderr, cmd.Dir = stderr, b.TempDir()
		elapsed.add(func() {
			err := cmd.Start()
			if err == nil && turn == 0 {
				peak = watchPeak(cmd.Process.Pid)
			}
			if err != nil || cmd.Wait() != nil {
				b.Fatal(cmd.Args, err, stderr)
			}
		})
		cpu = append(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	return []string{bench.Time(elapsed[1:].median()), bench.Time(cpu[1:].median()), fmt.Sprintf("%.0f MiB", peak)}
}

// timeStart runs from starting a server to its first answer.
func timeStart(b *testing.B, args []string, ask func(*server)) (cells []string) {
	var elapsed, cpu timings
	var peak int64
	for range 20 {
		var s *server
		elapsed.add(func() {
			s = start(b, args...)
			ask(s)
		})
		cpu = append(cpu, bench.CPUTime(s.cmd.Process.Pid))
		peak = int64(s.mebibytes(b, "VmHWM"))
		s.kill()
	}
	return []string{bench.Time(elapsed.median()), bench.Time(cpu.median()), fmt.Sprint(peak, " MiB")}
}

func BenchmarkTableCommands(b *testing.B) {
	table := bench.NewTable(b, "commands", "`tickside`", "Input", "Elapsed", "CPU time", "Peak memory")
	seed := bench.FreshSeed(b)
	untimed := commandNames(b)
	row := func(name, input string, cells []string) {
		untimed = slices.DeleteFunc(untimed, func(command string) bool { return strings.HasPrefix(name, command) })
		table.Row(append([]string{"`" + name + "`", input}, cells...)...)
	}
	each := func(name, input, stdin string, args ...string) {
		row(name, input, timeCommand(b, func() *exec.Cmd {
			cmd := command(b, args...)
			cmd.Stdin = strings.NewReader(stdin)
			return cmd
		}))
	}
	const rsi, quote = `{"symbol":"S000","timeframe":"1D","indicators":{"rsi":true}}`, `{"symbols":"S000"}`
	for _, size := range []int{5, 500} {
		w, input := newWorld(b, seed, size), map[int]string{5: "Small", 500: "Large"}[size]
		with := func(args ...string) []string { return append(args, w.flags[1:]...) } // without --enable-write
		row("serve", input+", to a first `compute`",
			timeStart(b, with("serve", "--keys", w.keys), func(s *server) { s.tool(b, "compute", rsi, w.key...).ok() }))
		row("gateway", input+", to a first `get_quote`",
			timeStart(b, with("gateway", "--gateway-token", sharedToken), func(s *server) {
				s.post(b, "/v1/get_quote", quote, "Authorization", "Bearer "+sharedToken).ok()
			}))
		each("mcp", input+", one `compute`", toolCall(b, "compute", rsi), with("mcp")...)
		each("call get_positions", input, "", with("call", "get_positions")...)
		each("call scan_market", input, "", with("call", "scan_market", asJSON(b, scenes["scan_market"](w)))...)
		each("backtest", input+", with its page", "",
			with("backtest", writeConfig(b, asJSON(b, smaCross("LONG", "1m", object{"cash": 1e6}))))...)
		replayed := smaCross("LONG", "1m", object{"cash": 1e6, "data": object{
			"symbol": "LONG", "timeframe": "1m", "end": time.Unix(walkStart+int64(20*size-1)*60, 0),
		}})
		each("replay", fmt.Sprint(20*size, " bars"), "", with("replay", writeConfig(b, asJSON(b, replayed)))...)
		each("backup", input, "", "backup", "backup.db", "--state-dir", w.flags[len(w.flags)-1])
		each("download", fmt.Sprint(200*size, " bars of the demo feed"), "", "download", "DEMO-COIN", "--data", "bars",
			"--timeframe", "1h", "--start", time.Now().Add(time.Duration(-200*size)*time.Hour).Format(time.RFC3339))
		each("doctor", input, "", with("doctor")...)
		w.server.kill()
	}
	for _, bars := range []int{1000, 100_000, 1_000_000} {
		file := writeFile(b, b.TempDir(), "bars.csv", barsAsCSV(randomWalk(seed, bars, 60, 1.1)))
		each("compute --csv", fmt.Sprint(bars, " bars, ten series"), "",
			slices.Concat([]string{"compute", file, "--csv"}, tenSeries)...)
	}
	for _, count := range []int{1, 200} {
		file, input := filepath.Join(b.TempDir(), "keys.json"), fmt.Sprint(count, " in the file")
		keys := access.FindKeyFile(file)
		for i := range count {
			_, _ = keys.Create(fmt.Sprint("key-", i), api.ReadScopes) // keys list fails if there is no file
		}
		each("keys list", input, "", "keys", "list", "--keys", file)
		row("keys create", input, timeCommand(b, func() *exec.Cmd {
			_ = keys.Revoke("new") // absent the first time
			return command(b, "keys", "create", "new", "--keys", file)
		}))
		row("keys revoke", input, timeCommand(b, func() *exec.Cmd {
			_, _ = keys.Create("new", api.ReadScopes) // present the first time
			return command(b, "keys", "revoke", "new", "--keys", file)
		}))
	}
	each("probe", "", "", "probe", start(b, "serve").url+"/health")
	if len(untimed) > 0 {
		b.Errorf("these commands are not in the benchmark: %q", untimed)
	}
}

// commandNames reads them from the help.
func commandNames(b *testing.B) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `).
		FindAllStringSubmatch(run(b, "", "--help").stdout, -1) {
		names = append(names, match[1])
	}
	if len(names) == 0 {
		b.Fatal("the help lists no commands")
	}
	return names
}
