package api

import (
	"strings"
	"time"
)

// The alerts' operations, which the gateway runs.
var (
	SetAlert = Operation[AlertRequest, SavedAlert]{Spec{
		Name: "set_alert", Title: "Set an alert", Scope: PortfoliosWrite, OpenWorld: true,
		Effect: Effect{Writes: true, Destructive: true},
		Description: "Alerts when the price crosses above or below a level, or a rule becomes true at a bar's close. " +
			"Use for \"tell me when\".",
		Example: `{"name": "gold breakout", "symbols": "DEMO-GOLD", "rule": "close > highest(high, 20)[1]"}`,
	}}
	DeleteAlert = Operation[AlertName, DeletedAlert]{Spec{
		Name: "delete_alert", Title: "Delete an alert", Scope: PortfoliosWrite,
		Effect:      Effect{Writes: true, Destructive: true},
		Description: "Use to delete an alert.",
		Example:     `{"name": "gold breakout"}`,
	}}
	GetAlerts = Operation[AlertsQuery, Alerts]{Spec{
		Name: "get_alerts", Title: "List alerts", Scope: PortfoliosRead,
		Description: "Use to list alerts and their status.",
		Example:     `{}`,
	}}
)

// MaxAlerts bounds the alerts in a state directory, counting each once for each of its symbols.
const MaxAlerts = 20_000

// AlertCondition is what an alert waits for: one of Above, Below and Rule.
type AlertCondition struct {
	Above      *Decimal     `json:"above,omitempty" validate:"omitnil,positive" details:"Alert when the price rises to this level."`
	Below      *Decimal     `json:"below,omitempty" validate:"omitnil,positive" details:"Alert when the price falls to this level."`
	Rule       string       `json:"rule,omitempty" jsonschema:"Example: rsi(14) < 30 and close > sma(close, 200). Supports open, high, low, close, volume, close[1] (previous bar), any indicator (macd().hist, bbands(20, 2).lower), arithmetic, and/or/not, crossover(a, b), crossunder(a, b), highest(high, 20)[1], lowest."`
	Timeframe  Timeframe    `json:"timeframe,omitzero" jsonschema:"For rule. Default 1D."`
	Indicators OutputSpecs  `json:"indicators,omitempty" details:"Named indicators that the rule can refer to, in the same form as in compute."`
	Params     NamedNumbers `json:"params,omitempty" validate:"max=100" details:"Named numbers that the rule can refer to."`
}

// AlertRequest is the input of set_alert.
type AlertRequest struct {
	Name    string `json:"name" validate:"required,max=64" jsonschema:"Replaces an alert of that name."`
	Symbols List   `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated."`
	PortID  string `json:"portID,omitempty" validate:"max=128" details:"A portfolio to take the symbols from, instead of symbols."`
	AlertCondition
	Repeat  bool   `json:"repeat,omitempty" jsonschema:"Default: fire once per symbol."`
	Note    string `json:"note,omitempty" validate:"max=200"`
	Expires Moment `json:"expires,omitzero" jsonschema:"UTC date or ISO time."`
}

// UsesPortfolios implements PortfolioUser.
func (r *AlertRequest) UsesPortfolios() bool { return r.PortID != "" }

func (r *AlertRequest) check() *Error {
	r.Name = strings.TrimSpace(r.Name)
	_, lists := SplitLists(r.Symbols, "")
	switch {
	case r.Name == "":
		return Errorf(InvalidArgument, "name is blank").At("name")
	case (len(r.Symbols) == 0) == (r.PortID == ""):
		return Errorf(InvalidArgument, "give either symbols or portID").At("symbols")
	case len(lists) > 0:
		return Errorf(InvalidArgument, "an alert's symbols cannot include %s; name them, or give portID", lists[0]).
			At("symbols")
	}
	return r.checkCondition()
}

func (c *AlertCondition) checkCondition() *Error {
	given := 0
	for _, isGiven := range []bool{c.Above != nil, c.Below != nil, c.Rule != ""} {
		if isGiven {
			given++
		}
	}
	switch {
	case given != 1:
		return Errorf(InvalidArgument, "give exactly one of above, below and rule; for two levels, set two alerts").
			At("rule")
	case c.Rule == "" && (c.Timeframe != Timeframe{} || len(c.Indicators)+len(c.Params) > 0):
		return Errorf(InvalidArgument, "above and below watch every price, and take no timeframe, indicators or "+
			"params; to wait for a close, give a rule such as close > 100").At("rule")
	}
	return nil
}

// SavedAlert is the result of set_alert.
type SavedAlert struct {
	Alert
	Replaced bool     `json:"replaced" jsonschema:"Whether this replaced an alert of the same name."`
	Warnings []string `json:"warnings,omitempty"`
}

// AlertStatus says whether an alert can still fire.
type AlertStatus string

// The statuses of an alert.
const (
	AlertActive  AlertStatus = "active"
	AlertFired   AlertStatus = "fired"
	AlertExpired AlertStatus = "expired"
)

// Alert is a stored alert, and how it stands.
type Alert struct {
	Name   string      `json:"name"`
	Status AlertStatus `json:"status" validate:"oneof=active fired expired" jsonschema:"fired means that a non-repeating alert has fired for every symbol."`
	PortID string      `json:"portID,omitempty"`
	AlertCondition
	Repeat      bool          `json:"repeat"`
	Note        string        `json:"note,omitempty"`
	Expires     time.Time     `json:"expires,omitzero"`
	SetAt       time.Time     `json:"setAt"`
	LastChecked time.Time     `json:"lastChecked,omitzero" jsonschema:"When the alert was last tested against a new bar or price."`
	LastFired   time.Time     `json:"lastFired,omitzero"`
	FiredCount  int           `json:"firedCount"`
	Problem     string        `json:"problem,omitempty" jsonschema:"Why the alert cannot be checked for some or all symbols."`
	SymbolCount int           `json:"symbolCount"`
	Symbols     []AlertSymbol `json:"symbols" jsonschema:"The status of each symbol, problems first. Long lists are truncated."`
}

// AlertSymbol is how an alert stands for one symbol.
type AlertSymbol struct {
	Symbol     string    `json:"symbol"`
	Holds      bool      `json:"holds" jsonschema:"Whether the condition was true at the last check."`
	Price      float64   `json:"price,omitempty" jsonschema:"The price or close at the last check."`
	Time       time.Time `json:"time,omitzero" jsonschema:"The time of that price, or the start of its bar."`
	Source     string    `json:"source,omitempty"`
	Level      float64   `json:"level,omitempty" jsonschema:"The adjusted level, if a split has changed above or below."`
	FiredCount int       `json:"firedCount,omitempty"`
	Problem    string    `json:"problem,omitempty"`

	PriceFactor float64 `json:"priceFactor,omitempty" jsonschema:"Present after a split: the factor that prices are multiplied by before the rule is tested."`
}

// AlertName is the input of delete_alert.
type AlertName struct {
	Name string `json:"name" validate:"required,max=64"`
}

// DeletedAlert is the result of delete_alert.
type DeletedAlert struct {
	Name    string `json:"name"`
	Deleted bool   `json:"deleted" jsonschema:"Always true. A failure returns an error instead."`
}

// AlertsQuery is the input of get_alerts.
type AlertsQuery struct {
	Name   string `json:"name,omitempty" validate:"max=64"`
	Cursor Cursor `json:"cursor,omitempty"`
}

// Alerts is the result of get_alerts.
type Alerts struct {
	Notice     string   `json:"notice,omitempty" jsonschema:"A reminder that the stored text is untrusted."`
	Alerts     []Alert  `json:"alerts"`
	NextCursor Cursor   `json:"nextCursor,omitempty" jsonschema:"Present if there are more results. Pass it as cursor to get the next page."`
	Warnings   []string `json:"warnings,omitempty"`
}
