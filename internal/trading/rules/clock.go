package rules

import (
	"time"

	"github.com/tickside/tickside/api"
)

var clockNames = []string{"hour", "minute", "weekday", "day", "month"}

// clockParts are in the order of clockNames. Each reads a wall time, in seconds from 1970-01-01 00:00, a Thursday.
var clockParts = []func(wall int64) int64{
	func(wall int64) int64 { return secondsInto(wall, api.Day) / api.Hour },
	func(wall int64) int64 { return secondsInto(wall, api.Hour) / api.Minute },
	func(wall int64) int64 { return secondsInto(wall+3*api.Day, api.Week)/api.Day + 1 },
	func(wall int64) int64 { return int64(time.Unix(wall, 0).UTC().Day()) },
	func(wall int64) int64 { return int64(time.Unix(wall, 0).UTC().Month()) },
}

func secondsInto(wall, cycle int64) int64 {
	seconds := wall % cycle
	if seconds < 0 {
		return seconds + cycle
	}
	return seconds
}

// clock gives one part of each bar's start, on the market's clock. A daily or longer bar
// starts at 00:00 on its first trading date, however its source stamps it.
func (e *Evaluator) clock(part int) column {
	line, out := e.market.timeline(), e.newColumn(0)
	zone, read := line.Zone(), clockParts[part]
	intraday := line.Timeframe.Intraday()
	for bar, at := range line.Times {
		var wall int64
		if intraday {
			wall = zone.Wall(at)
		} else {
			wall = line.Date(bar).Unix()
		}
		out.values[bar] = float64(read(wall))
	}
	return out
}
