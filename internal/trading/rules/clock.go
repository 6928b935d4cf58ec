package rules

import (
	"time"

	"github.com/tickside/tickside/api"
)

var clockNames = []string{"hour", "minute", "weekday", "day", "month"}

// clock gives one part of each bar's start, on the market's clock. A daily or longer bar
// starts at 00:00 on its first trading date, however its source stamps it.
func (e *Evaluator) clock(part int) column {
	line, out := e.market.timeline(), e.newColumn(0)
	zone, name := line.Zone(), clockNames[part]
	intraday := line.Timeframe.Intraday()
	for bar, at := range line.Times {
		var wall int64
		if intraday {
			wall = zone.Wall(at)
		} else {
			wall = line.Date(bar).Unix()
		}
		out.values[bar] = float64(clockPart(name, time.Unix(wall, 0).UTC()))
	}
	return out
}

func clockPart(name string, wall time.Time) int {
	switch name {
	case "hour":
		return wall.Hour()
	case "minute":
		return wall.Minute()
	case "weekday":
		const daysInWeek = api.Week / api.Day
		return (int(wall.Weekday())+daysInWeek-1)%daysInWeek + 1
	case "day":
		return wall.Day()
	}
	return int(wall.Month())
}
