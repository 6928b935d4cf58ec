package metatrader

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

// Platform is a version of MetaTrader.
type Platform int

// The platforms.
const (
	MT4 Platform = iota
	MT5
)

// barMinutes leaves out W1 and MN1. In UTC they start on a Saturday and in the
// month before, so weeks and months are summed from days.
var barMinutes = map[Platform][]int64{
	MT4: {1, 5, 15, 30, 60, 240, 1440},
	MT5: {1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440},
}

// Natives lists, with their names, the timeframes from which to serve the one
// wanted. The caller sets how each is paged. Bars of several hours count from
// the server's midnight, so they are given as they are, but never summed.
func (p Platform) Natives(wanted api.Timeframe) (natives []remote.Native) {
	for _, minutes := range barMinutes[p] {
		native := remote.Native{Timeframe: api.Timeframe{Seconds: minutes * api.Minute}}
		switch seconds := native.Timeframe.Seconds; {
		case seconds < api.Hour:
			native.Name = fmt.Sprintf("M%d", minutes)
		case seconds == api.Day:
			native.Name = "D1"
		case seconds == api.Hour || native.Timeframe == wanted:
			native.Name = fmt.Sprintf("H%d", seconds/api.Hour)
		default:
			continue
		}
		natives = append(natives, native)
	}
	return natives
}
