package files

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Calendar is that of the file that answers for a timeframe.
func (f *Feed) Calendar(ctx context.Context, symbol string, timeframe api.Timeframe) (*calendar.Calendar, error) {
	found, err := f.find(ctx, symbol)
	if err != nil {
		return nil, err
	}
	chosen, err := found.forTimeframe(timeframe)
	if err != nil {
		return nil, err
	}
	return f.calendarOf(ctx, chosen, symbol), nil
}

// calendarOf returns the configured calendar, or else the one that the file's name and times imply.
func (f *Feed) calendarOf(ctx context.Context, s source, symbol string) *calendar.Calendar {
	settings := feed.SettingsOf(ctx)
	if settings.Calendar != nil {
		return settings.Calendar.WithFirstBar(s.Bars.Time, s.Timeframe)
	}
	return calendar.ForFile(calendar.File{
		Symbol: s.spelling(symbol), Class: settings.AssetClass, Zone: cmp.Or(s.Zone, f.zone),
		Times: s.Bars.Time, Timeframe: s.Timeframe,
	})
}

// calendarWarnings says where a file's times do not fit its calendar.
func (f *Feed) calendarWarnings(s source, line *calendar.Timeline, symbol string) []string {
	zone := line.Description().Timezone
	switch {
	case line.CutsSessions():
		return []string{fmt.Sprintf("%s: its sessions run through midnight in %s, so daily bars, VWAP and dates cut "+
			"them in two. Give %s a calendar, or a timezone and a session, under instruments in the config.",
			s.name, zone, symbol)}
	case s.Zone == nil && f.zone == nil && line.LooksLocal():
		return []string{fmt.Sprintf("%s: its times were read as UTC, but look like those of %s, so its bars do not "+
			"line up with its sessions. Start with --data-timezone %[2]s.", s.name, zone)}
	}
	return nil
}
