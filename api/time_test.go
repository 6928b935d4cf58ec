package api_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
)

func TestTimeframeSpellings(t *testing.T) {
	for want, spellings := range map[string]string{
		"30s": "30s", "1m": "1 1m M1 minute", "5m": "5 5m M5 m5 5min", "90m": "90", "1h": "60 1h 1H H1 hourly",
		"4h": "240 H4",
		"1D": "1440 24h 1D 1d D1 D daily", "3D": "3D", "1W": "7D 1W W1 1wk", "1M": "1M MN1 1mo", "3mo": "3mo",
		"1Y": "1Y 12mo",
	} {
		for text := range strings.FieldsSeq(spellings) {
			if got, err := api.ParseTimeframe(text); err != nil || got.String() != want {
				t.Errorf("%s is %v, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "0", "H0", "-5", "1.5h", "15M", "M", "25h", "2Y", "1x", "1h30m",
		"99999999999999999999"} {
		if got, err := api.ParseTimeframe(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestBucketEdges(t *testing.T) {
	at := time.Date(2024, 2, 29, 13, 47, 5, 0, time.UTC).Unix() // a Thursday
	for text, want := range map[string]string{
		"15m": "2024-02-29T13:45 2024-02-29T14:00", "4h": "2024-02-29T12:00 2024-02-29T16:00",
		"1D": "2024-02-29T00:00 2024-03-01T00:00",
		"1W": "2024-02-26T00:00 2024-03-04T00:00", "1M": "2024-02-01T00:00 2024-03-01T00:00",
		"3mo": "2024-01-01T00:00 2024-04-01T00:00",
		"1Y":  "2024-01-01T00:00 2025-01-01T00:00",
	} {
		timeframe, _ := api.ParseTimeframe(text)
		spell := func(unix int64) string { return time.Unix(unix, 0).UTC().Format("2006-01-02T15:04") }
		if start := timeframe.Start(at); spell(start)+" "+spell(timeframe.Add(start, 1)) != want {
			t.Errorf("%s: %s to %s, want %s", text, spell(start), spell(timeframe.Add(start, 1)), want)
		}
	}
}

func TestBucketsTileTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timeframe, err := api.ParseTimeframe(rapid.StringMatching(`[1-9](s|m|h|D|W|mo)`).Draw(t, "timeframe"))
		if again, _ := api.ParseTimeframe(timeframe.String()); err != nil || again != timeframe {
			t.Fatalf("%v reads back as %v, %v", timeframe, again, err)
		}
		at := rapid.Int64Range(-1e9, 1e10).Draw(t, "time")
		start := timeframe.Start(at)
		if end := timeframe.Add(
			start,
			1,
		); start > at || end <= at || timeframe.Start(end) != end ||
			timeframe.Start(end-1) != start {
			t.Fatalf("%d lies in %d..%d", at, start, end)
		}
	})
}

func TestMoments(t *testing.T) {
	const midnight, afternoon = 1_784_073_600, 1_784_122_200 // 2026-07-15, at 00:00 and 13:30 UTC
	for _, text := range []string{
		"2026-07-15T13:30:00Z", "2026-07-15T13:30:00.250Z", "2026-07-15T19:00:00+05:30", "2026-07-15T09:30:00-0400",
		"2026-07-15T13:30Z", "2026-07-15 13:30", "2026-07-15 13:30:00", "1784122200",
	} {
		if m, err := api.ParseMoment(
			text,
		); err != nil || m.First() != afternoon || m.Last() != afternoon ||
			m.Passed() != afternoon {
			t.Errorf("%s is %+v, %v", text, m, err)
		}
	}
	if m, err := api.ParseMoment(
		"2026-07-15",
	); err != nil || m.First() != midnight || m.Last() != midnight+86399 ||
		m.Passed() != midnight+86400 {
		t.Errorf("a date is %+v, %v", m, err)
	}
	for _, text := range []string{"", "0"} {
		if m, err := api.ParseMoment(text); err != nil || !m.IsZero() || m.First() != 0 || m.Last() < 1e10 {
			t.Errorf("%q is %+v, %v", text, m, err)
		}
	}
	for _, text := range []string{"2026", "20260715", "1784122200000", "07/15/2026", "2026-02-30", "2026-07-15T25:00",
		"now"} {
		if m, err := api.ParseMoment(text); err == nil {
			t.Errorf("%q was read as %+v", text, m)
		}
	}
}
