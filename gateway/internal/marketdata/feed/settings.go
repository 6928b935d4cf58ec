package feed

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Settings are what the configuration says of the symbol that a feed is asked about.
type Settings struct {
	// Calendar is nil, and AssetClass empty, where it says nothing.
	Calendar   *calendar.Calendar
	AssetClass api.AssetClass
}

type settingsKey struct{}

// WithSettings returns a context for questions about one symbol.
func WithSettings(ctx context.Context, settings Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// SettingsOf returns what WithSettings was given.
func SettingsOf(ctx context.Context) Settings {
	settings, _ := ctx.Value(settingsKey{}).(Settings)
	return settings
}

// ServiceCalendar returns the calendar of a service's bars of a timeframe: the configured one, or else
// the service's own. Daily and longer bars always have its own, since it has already cut their days.
func ServiceCalendar(ctx context.Context, own *calendar.Calendar, timeframe api.Timeframe) *calendar.Calendar {
	if configured := SettingsOf(ctx).Calendar; configured != nil && timeframe.Intraday() {
		return configured
	}
	return own
}
