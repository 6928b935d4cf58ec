package api

import "cmp"

// The market data operations, which the gateway runs.
var (
	GetQuote = Operation[QuoteRequest, Quotes]{
		Spec{
			Name:        "get_quote",
			Title:       "Get quotes",
			Scope:       MarketData,
			OpenWorld:   true,
			Description: "Returns last, bid and ask. Use for the current price, and check ageSeconds before acting.",
			Example:     `{"symbols": "DEMO-FX,DEMO-GOLD"}`,
		},
	}
	GetHistory = Operation[HistoryRequest, History]{
		Spec{
			Name:      "get_history",
			Title:     "Get price history",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Returns the latest OHLCV bars in a range; an unfinished bar is marked forming. Use for raw " +
				"prices; for indicators, use compute.",
			Example: `{"symbol": "DEMO-STOCK", "timeframe": "1D", "limit": 5}`,
		},
	}
	EnumSymbols = Operation[SymbolsRequest, Symbols]{
		Spec{
			Name:        "enum_symbols",
			Title:       "List symbols",
			Scope:       MarketData,
			OpenWorld:   true,
			Description: "Lists symbols and unreadable bar files. Use to see what data is available.",
			Example:     `{"query": "gold"}`,
		},
	}
	GetInstrument = Operation[InstrumentRequest, Instrument]{
		Spec{
			Name:      "get_instrument",
			Title:     "Get contract specifications",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Returns tick, pip and lot size, quantity step, leverage, currency and hours. Use before " +
				"choosing a price or quantity.",
			Example: `{"symbol": "DEMO-FX"}`,
		},
	}
)

// QuoteRequest is the input of get_quote.
type QuoteRequest struct {
	Symbols      List   `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated, or * for all." details:"CURRENT means the current portfolio's symbols, and ACTIVE those of every portfolio."`
	PortID       string `json:"portID,omitempty" validate:"max=128" details:"A portfolio to take the symbols from, instead of symbols."`
	ForceRefresh bool   `json:"forceRefresh,omitempty" details:"Bypass the cache."`
}

func (r *QuoteRequest) check() *Error {
	if len(r.Symbols) == 0 && r.PortID == "" {
		return Errorf(InvalidArgument, "symbols is required, unless portID is given").At("symbols")
	}
	return nil
}

// Quotes is the result of get_quote.
type Quotes struct {
	Quotes   []Quote         `json:"quotes"`
	Missing  []string        `json:"missing" jsonschema:"Symbols with no quote. See problems for the reasons."`
	Problems []SymbolProblem `json:"problems,omitempty"`
}

// SymbolProblem says why a symbol has no data.
type SymbolProblem struct {
	Symbol string `json:"symbol"`
	Reason string `json:"reason"`
}

// HistoryRequest is the input of get_history.
type HistoryRequest struct {
	Symbol           string    `json:"symbol" validate:"required,max=128"`
	Frequency        Timeframe `json:"frequency" argument:"timeframe" validate:"required" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)…" details:"Other multiples, such as 3D or 1Y, also work. A bare number means minutes."`
	Start            Moment    `json:"start,omitzero" jsonschema:"UTC date or ISO time."`
	End              Moment    `json:"end,omitzero" jsonschema:"Inclusive." details:"A UTC date or ISO 8601 time. A date includes the whole day."`
	Adjust           Adjust    `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`
	RegularHoursOnly bool      `json:"regularHoursOnly,omitempty" details:"Exclude pre-market and after-hours bars."`
	NewestFirst      bool      `json:"newestFirst,omitempty" details:"Return the newest bar first."`
	Limit            *int      `json:"limit,omitempty" validate:"omitnil,min=1,max=100000" jsonschema:"Default 100." details:"Over MCP, as many bars as fit in 10 KB."`
	Cursor           string    `json:"cursor,omitempty" validate:"max=64" details:"The nextCursor of the previous response, to get older bars."`
	ForceRefresh     bool      `json:"forceRefresh,omitempty" details:"Bypass the cache."`
}

func (r *HistoryRequest) check() *Error { return checkRange(r.Start, r.End) }

func checkRange(start, end Moment) *Error {
	if !start.IsZero() && start.First() > end.Last() {
		return Errorf(InvalidArgument, "start is after end").At("start")
	}
	return nil
}

// Most is the limit, or its default.
func (r *HistoryRequest) Most() int {
	if r.Limit == nil {
		return 100
	}
	return *r.Limit
}

// ReplyBytes is about the most that the result can take.
func (r *HistoryRequest) ReplyBytes() int64 { return int64(r.Most()) * 100 }

// History is the result of get_history.
type History struct {
	Symbol     string       `json:"symbol"`
	Frequency  Timeframe    `json:"frequency"`
	Bars       []HistoryBar `json:"bars"`
	Source     string       `json:"source" jsonschema:"The feed that supplied the data."`
	NextCursor string       `json:"nextCursor,omitempty" jsonschema:"Present if the range has earlier bars. Pass it as cursor to get them."`
	Warnings   []string     `json:"warnings,omitempty" jsonschema:"Data quality warnings."`
}

// HistoryBar is one bar of History.
type HistoryBar struct {
	Timestamp string  `json:"timestamp,omitempty" jsonschema:"The start of an intraday bar, in UTC."`
	Date      string  `json:"date,omitempty" jsonschema:"The first trading day of a daily or longer bar."`
	Open      float64 `json:"open"`
	High      float64 `json:"high"`
	Low       float64 `json:"low"`
	Close     float64 `json:"close"`
	Volume    float64 `json:"volume"`
	Forming   bool    `json:"forming,omitempty" jsonschema:"Whether the bar is still open."`
}

// SymbolsRequest is the input of enum_symbols.
type SymbolsRequest struct {
	Active bool   `json:"active,omitempty" jsonschema:"Only symbols in a portfolio."`
	PortID string `json:"portID,omitempty" validate:"max=128" details:"Only symbols in this portfolio. Accepts CURRENT."`
	Query  string `json:"query,omitempty" validate:"max=128" jsonschema:"Part of a name. Needed to search a broker or online feed."`
	Cursor string `json:"cursor,omitempty" validate:"max=256" details:"The nextCursor of the previous response."`
}

// List is the portID that the request asks for, or else *.
func (r *SymbolsRequest) List() string {
	if list := cmp.Or(r.PortID, EverySymbol); list != EverySymbol || !r.Active {
		return list
	}
	return EveryPortfolio
}

// Symbols is the result of enum_symbols.
type Symbols struct {
	Symbols    []string        `json:"symbols"`
	Problems   []SymbolProblem `json:"problems,omitempty"`
	NextCursor string          `json:"nextCursor,omitempty" jsonschema:"Present if there are more results. Pass it as cursor to get the next page."`
}

// InstrumentRequest is the input of get_instrument.
type InstrumentRequest struct {
	Symbol string `json:"symbol" validate:"required,max=128"`
}
