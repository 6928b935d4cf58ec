package api

// MarketHours says when a market trades, in the words of the configuration file.
type MarketHours struct {
	Calendar string `json:"calendar,omitempty" jsonschema:"The trading calendar, such as XNYS, forex or 24/7. Absent if the market's holidays are unknown."`
	Timezone string `json:"timezone,omitempty" jsonschema:"The time zone of the trading day and session."`
	Session  string `json:"session,omitempty" jsonschema:"Regular trading hours. \"from 09:15\" means that only the usual opening time is known."`
}
