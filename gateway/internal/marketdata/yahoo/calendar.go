package yahoo

import (
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

var (
	// cmeExchanges are Yahoo's codes for CME Group's exchanges.
	cmeExchanges = []string{"CME", "CBT", "CMX", "NYM"}
	shareMarkets = []*calendar.Calendar{
		calendar.XNYS, calendar.XLON, calendar.XETR, calendar.XNSE, calendar.XTKS, calendar.XASX, calendar.XHKG,
	}
)

// calendar is the named one that has the exchange's zone and open. Of any other exchange, only those two are known.
func (m *meta) calendar() *calendar.Calendar {
	switch {
	case m.InstrumentType == "CURRENCY":
		return calendar.Forex
	case m.InstrumentType == "CRYPTOCURRENCY":
		return calendar.Always
	case m.InstrumentType == "FUTURE" && slices.Contains(cmeExchanges, m.ExchangeName):
		return calendar.CME
	}
	zone, session := m.ExchangeTimezoneName, m.CurrentTradingPeriod.Regular
	if session.Start == session.End {
		return calendar.Described(api.MarketHours{Timezone: zone.String()})
	}
	opens := zone.Format("15:04", time.Unix(session.Start, 0))
	for _, market := range shareMarkets {
		if known := market.Description(); known.Timezone == zone.String() && strings.HasPrefix(known.Session, opens) {
			return market
		}
	}
	return calendar.Described(api.MarketHours{Timezone: zone.String(), Session: calendar.FirstBarPrefix + opens})
}
