//go:build external

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

const (
	shortestSoak = 30 * time.Second
	// A soak is five stretches of equal length. The first is its warm-up, and the second is compared with the last.
	soakStretches     = 5
	samplesPerStretch = 40
)

// BenchmarkSoak keeps a sidecar, its gateway and a stdio process under mixed load for as long as -benchtime says, with
// strategy runs, alerts, event streams and the workspace open in Chromium. It fails on any unexpected reply, logged
// fault or console message, and if memory, goroutines, open files or the page's contents are not level.
func BenchmarkSoak(b *testing.B) {
	length, err := time.ParseDuration(flag.Lookup("test.benchtime").Value.String())
	if err != nil || length < shortestSoak {
		b.Skipf("a soak needs a -benchtime of %v or more", shortestSoak)
	}
	data, keys := b.TempDir(), filepath.Join(b.TempDir(), "keys.json")
	writeFile(b, data, "WORKED.csv", workedBars)
	key := strings.TrimSpace(run(b, "", "keys", "create", "soak", "--keys", keys,
		"--scopes", "MarketData,AccountsRead,PortfoliosRead,TradingExecute,PortfoliosWrite,AppControl").stdout)
	gateway := start(b, "gateway", "--gateway-token", sharedToken, "--data", data, "--config",
		writeConfig(b, soakConfig))
	sidecar := sidecarFor(b, gateway.url, "--enable-write", "--keys", keys)
	stdio := &server{cmd: command(b, "mcp", "--enable-write", "--gateway", gateway.url, "--gateway-token", sharedToken)}
	stdio.cmd.Stderr = stdio

	clients := append(soakClients(b, sidecar, key, stdio.cmd, data), newStrategist(b, sidecar, key, data))
	page := openSoakPage(b, sidecar, key)
	gauges := slices.Concat(
		processGauges(b, "Sidecar", sidecar), runtimeGauges(b, "Sidecar", sidecar),
		processGauges(b, "Gateway", gateway), runtimeGauges(b, "Gateway", gateway),
		processGauges(b, "`tickside mcp`", stdio), page.gauges())

	var load sync.WaitGroup
	defer load.Wait() // a failure stops the clients, which must not outlive their servers
	soak, end := context.WithCancel(b.Context())
	defer end()
	began := time.Now()
	for _, c := range clients {
		load.Go(func() { c.work(soak) })
	}
	const samples = soakStretches * samplesPerStretch
	for i := 1; i <= samples && !b.Failed(); i++ {
		due := began.Add(length * time.Duration(i) / samples)
		page.visitView(i, time.Until(due)/2)
		time.Sleep(time.Until(due))
		for _, g := range gauges {
			g.samples = append(g.samples, g.read())
		}
	}
	end()
	load.Wait()
	length = time.Since(began).Round(time.Second)

	for _, s := range []*server{sidecar, gateway, stdio} {
		for line := range strings.Lines(s.logs()) {
			if !strings.Contains(line, `"level":"INFO"`) {
				b.Fatalf("tickside %s logged: %s", s.cmd.Args[1], line)
			}
		}
	}
	if b.Failed() {
		return
	}
	calls := 0
	for _, c := range clients {
		calls += c.calls
	}
	table := bench.NewTable(b, "soak", fmt.Sprintf("%d calls in %v", calls, length), "Median of", "Second fifth",
		"Last fifth", "Most allowed")
	for _, g := range gauges {
		g.judge(b, table)
	}
}

// gauge is one figure of one process, which must stay level.
type gauge struct {
	process, name string
	read          func() float64
	// It may rise by this share of its early value, and by this much more.
	share, slack float64
	samples      []float64
}

// judge compares medians, which a request under way or a late collection does not move.
func (g *gauge) judge(b *testing.B, table *bench.Table) {
	median := func(stretch int) float64 {
		return slices.Sorted(
			slices.Values(g.samples[stretch*samplesPerStretch:][:samplesPerStretch]))[samplesPerStretch/2]
	}
	early, last := median(1), median(soakStretches-1)
	most := early*(1+g.share) + g.slack
	short := func(value float64) string { return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") }
	table.Row(g.process, g.name, short(early), short(last), short(most))
	if last > most {
		b.Errorf("%s: %s rose from %s to %s", g.process, g.name, short(early), short(last))
	}
}

const bytesPerMiB = 1 << 20

// processGauges are what the kernel knows of a process.
func processGauges(b *testing.B, process string, s *server) []*gauge {
	return []*gauge{
		{process: process, name: "resident MiB", share: 0.1, slack: 6,
			read: func() float64 { return s.mebibytes(b, "VmRSS") }},
		{process: process, name: "open files", slack: 4, read: func() float64 {
			files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
			if err != nil {
				b.Fatal(err)
			}
			return float64(len(files))
		}},
	}
}

// runtimeGauges are read from a server's /metrics.
func runtimeGauges(b *testing.B, process string, s *server) []*gauge {
	scrape := func() string { return s.get(b, "/metrics").ok().body }
	return []*gauge{
		// The collector sets its next goal to what it found alive, plus GOGC percent. A very small heap reads as 4 MiB.
		{process: process, name: "live heap, MiB", share: 0.1, slack: 1, read: func() float64 {
			metrics := scrape()
			alive := numberAfter(b, metrics, "go_memstats_next_gc_bytes") / (1 +
				numberAfter(b, metrics, "go_gc_gogc_percent")/100)
			return alive / bytesPerMiB
		}},
		{process: process, name: "goroutines", slack: 8, read: func() float64 {
			return numberAfter(b, scrape(), "go_goroutines")
		}},
	}
}
