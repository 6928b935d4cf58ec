package calendar

import (
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

// The named calendars.
var (
	XNYS = newExchange("XNYS", "America/New_York", "09:30-16:00", &exchange{rules: newYorkRules, lastYear: 2028})
	XLON = newExchange("XLON", "Europe/London", "08:00-16:30", &exchange{rules: londonRules, lastYear: 2028})
	XETR = newExchange("XETR", "Europe/Berlin", "09:00-17:30", &exchange{rules: xetraRules, lastYear: 2028})
	// XNSE's table is short because India announces its holidays one year at a time.
	XNSE = newExchange("XNSE", "Asia/Kolkata", "09:15-15:30", &exchange{rules: indiaRules, lastYear: 2025})
	XTKS = newExchange("XTKS", "Asia/Tokyo", "09:00-11:30,12:30-15:30", &exchange{
		rules: tokyoRules, lastYear: 2028,
		earlier: mustHours("09:00-11:30,12:30-15:00"), changed: NewDate(2024, time.November, 5),
	})
	XASX = newExchange("XASX", "Australia/Sydney", "10:00-16:00", &exchange{rules: sydneyRules, lastYear: 2028})
	XHKG = newExchange("XHKG", "Asia/Hong_Kong", "09:30-12:00,13:00-16:00", &exchange{
		rules: hongKongRules, lastYear: 2028,
		earlier: mustHours("10:00-12:00,13:00-16:00"), changed: NewDate(2011, time.March, 7),
	})
	// CME has the Globex hours of its equity, interest rate, currency, energy and metal futures.
	CME   = newExchange("CME", "America/Chicago", "17:00-16:00", &exchange{rules: cmeRules, lastYear: 2028})
	Forex = newExchange("forex", "America/New_York", "17:00-17:00", &exchange{rules: forexRules})
	// Always is the calendar 24/7.
	Always = &Calendar{
		description: api.MarketHours{Calendar: "24/7", Timezone: "UTC"},
		zone:        lazyZone("UTC"), days: everyDay, regular: allDay, hasHours: true,
	}

	named = []*Calendar{XNYS, XLON, XETR, XNSE, XTKS, XASX, XHKG, CME, Forex, Always}
)

// UTC stands for a market of which nothing is known. Its days are those of UTC.
var UTC = &Calendar{
	description: api.MarketHours{Timezone: "UTC"}, zone: lazyZone("UTC"), days: everyDay, regular: allDay,
}

// Names lists the named calendars.
func Names() []string {
	names := make([]string, len(named))
	for i, c := range named {
		names[i] = c.description.Calendar
	}
	return names
}

func newExchange(name, zone, session string, e *exchange) *Calendar {
	e.name = name
	e.regular = mustHours(session)
	e.table = sync.OnceValue(e.buildTable)
	return &Calendar{
		description: api.MarketHours{Calendar: name, Timezone: zone, Session: session},
		zone:        lazyZone(zone), days: mondayToFriday, regular: e.regular, hasHours: true, exchange: e,
	}
}

func lazyZone(name string) func() *Zone {
	return sync.OnceValue(func() *Zone {
		zone, err := LoadZone(name)
		if err != nil {
			panic(err) // the zone database is built in
		}
		return zone
	})
}
