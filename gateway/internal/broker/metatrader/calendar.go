package metatrader

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Calendar is that of a symbol. MetaTrader does not give its hours, but brokers trade all
// except coins within the forex week.
func Calendar(class api.AssetClass) *calendar.Calendar {
	if class == api.Crypto {
		return calendar.Always
	}
	return calendar.Forex
}

// BarCalendar is Calendar for a symbol's bars. A daily bar lasts until the server's next
// midnight, which need not be the close in New York, so no calendar's hours apply to it.
func BarCalendar(class api.AssetClass, timeframe api.Timeframe) *calendar.Calendar {
	if timeframe.Intraday() {
		return Calendar(class)
	}
	return calendar.UTC
}
