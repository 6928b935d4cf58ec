package barclose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/trading/barfile"
)

func minuteRows(from, count int) string {
	var text strings.Builder
	for i := from; i < from+count; i++ {
		fmt.Fprintf(&text, "%d,100.5,101.5,99.5,100.25,1000\n", 1_600_000_020+60*i)
	}
	return text.String()
}

func BenchmarkTableBarClose(b *testing.B) {
	const subscribers, idleFor = 100, 10 * time.Second
	dir, lengths := b.TempDir(), slices.Repeat([]int{300}, subscribers)
	lengths[1] = 100_000
	path := func(i int) string { return filepath.Join(dir, fmt.Sprintf("S%d.csv", i)) }
	for i, length := range lengths {
		text := "time,open,high,low,close,volume\n" + minuteRows(0, length)
		require.NoError(b, os.WriteFile(path(i), []byte(text), 0o600))
	}
	folder, err := files.New(dir, barfile.Options{}, time.Now)
	require.NoError(b, err)
	scheduler := New(&marketdata.Market{Feeds: feed.NewChain(folder), Now: time.Now})
	all := make([]*Subscription, subscribers)
	for i := range all {
		all[i] = scheduler.Subscribe(time.Minute)
		b.Cleanup(all[i].Close)
		all[i].Set(Want{Key: KeyOf(fmt.Sprint("S", i), minute), After: Latest, WarmUp: 200})
		<-all[i].Ready()
		all[i].Take()
	}
	table := bench.NewTable(b, "bar-close", "100 subscribers", "Measured")
	for i, name := range []string{"300", "100,000"} {
		took := timeAppends(b, all[i], path(i), lengths[i])
		table.Row("From a write to its subscriber, in a file of "+name+" bars, median", bench.Time(took))
	}
	before := bench.CPUTime(0)
	time.Sleep(idleFor)
	table.Row("Idle, % of a core", bench.Number(100*float64(bench.CPUTime(0)-before)/float64(idleFor)))
}

func timeAppends(b *testing.B, bars *Subscription, path string, length int) time.Duration {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(b, err)
	defer file.Close()
	times := make([]time.Duration, 21)
	for i := range times {
		time.Sleep(50 * time.Millisecond)
		began := time.Now()
		_, err := file.WriteString(minuteRows(length+i, 1))
		require.NoError(b, err)
		<-bars.Ready()
		update := bars.Take()[0]
		times[i] = time.Since(began)
		require.Equal(b, 1, update.Bars.Len()-update.New)
	}
	slices.Sort(times)
	return times[len(times)/2]
}
