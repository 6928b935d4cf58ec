package api

import (
	"time"

	"github.com/tickside/tickside/indicators"
)

// NewHistoryBar shows a closed bar of that timeframe.
func NewHistoryBar(bar indicators.Bar, timeframe Timeframe) HistoryBar {
	shown := HistoryBar{Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume}
	start := time.Unix(bar.Time, 0).UTC()
	if !timeframe.Intraday() {
		shown.Date = start.Format(time.DateOnly)
	}
	// A daily bar that does not start at midnight UTC needs both.
	if timeframe.Intraday() || bar.Time%Day != 0 {
		shown.Timestamp = start.Format(time.RFC3339)
	}
	return shown
}
