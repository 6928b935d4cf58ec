package api

// MarketHours says when a market trades, in the words of the configuration file.
type MarketHours struct {
	Calendar string `json:"calendar,omitempty" jsonschema:"The named calendar that gives its trading days, holidays and half days, such as XNYS, forex or 24/7. Absent if its holidays are not known."`
	Timezone string `json:"timezone,omitempty" jsonschema:"The zone of its days and its session."`
	Session  string `json:"session,omitempty" jsonschema:"Its regular hours. \"from 09:15\" means that only the usual time of the day's first bar is known."`
}
