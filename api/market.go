package api

import "cmp"

// The market data operations, which the gateway runs.
var (
	GetQuote = Operation[QuoteRequest, Quotes]{
		Spec{
			Name:      "get_quote",
			Title:     "Get quotes",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Last, bid and ask, with source and age. Call it for the current price, and check " +
				"ageSeconds before acting.",
			Example: `{"symbols": "DEMO-FX,DEMO-GOLD"}`,
		},
	}
	GetHistory = Operation[HistoryRequest, History]{
		Spec{
			Name:      "get_history",
			Title:     "Get price history",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "The newest OHLCV bars of a range; an unfinished one is marked forming. " +
				"Call it for the bars themselves; for indicators, use compute.",
			Example: `{"symbol": "DEMO-STOCK", "timeframe": "1D", "limit": 5}`,
		},
	}
	EnumSymbols = Operation[SymbolsRequest, Symbols]{
		Spec{
			Name:      "enum_symbols",
			Title:     "List symbols",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "The feeds' symbols, and any unreadable bar file. " +
				"Call it to see what data there is.",
			Example: `{"query": "gold"}`,
		},
	}
	GetInstrument = Operation[InstrumentRequest, Instrument]{
		Spec{
			Name:      "get_instrument",
			Title:     "Get contract terms",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Tick, pip, quantity step, lot size, leverage, currency and hours. " +
				"Call it before choosing a price or a quantity.",
			Example: `{"symbol": "DEMO-FX"}`,
		},
	}
)

// QuoteRequest is the input of get_quote.
type QuoteRequest struct {
	Symbols      List   `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated; * for all, CURRENT or ACTIVE for the current or every portfolio's."`
	PortID       string `json:"portID,omitempty" validate:"max=128" jsonschema:"In place of symbols."`
	ForceRefresh bool   `json:"forceRefresh,omitempty" jsonschema:"Skip caches."`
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
	Missing  []string        `json:"missing" jsonschema:"Symbols with no quote; problems says why."`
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
	Frequency        Timeframe `json:"frequency" argument:"timeframe" validate:"required" jsonschema:"5m, 1h, 1D, 3D, 1W, 1M (month), 1Y; 5 is minutes."`
	Start            Moment    `json:"start,omitzero" jsonschema:"UTC date or ISO 8601 time."`
	End              Moment    `json:"end,omitzero" jsonschema:"As start; a date includes its whole day."`
	Adjust           Adjust    `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"By default splits; all adds dividends."`
	RegularHoursOnly bool      `json:"regularHoursOnly,omitempty" jsonschema:"Leave out extended hours."`
	NewestFirst      bool      `json:"newestFirst,omitempty"`
	Limit            *int      `json:"limit,omitempty" validate:"omitnil,min=1,max=100000" jsonschema:"By default 100; over MCP, what fits 10 KB."`
	Cursor           string    `json:"cursor,omitempty" validate:"max=64" jsonschema:"A nextCursor, for older bars."`
	ForceRefresh     bool      `json:"forceRefresh,omitempty" jsonschema:"Skip caches."`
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
	Source     string       `json:"source" jsonschema:"The feed that answered."`
	NextCursor string       `json:"nextCursor,omitempty" jsonschema:"Present when the range has earlier bars; pass it as cursor."`
	Warnings   []string     `json:"warnings,omitempty" jsonschema:"What to know about the bars."`
}

// HistoryBar is one bar of History.
type HistoryBar struct {
	Timestamp string  `json:"timestamp,omitempty" jsonschema:"An intraday bar's start, UTC."`
	Date      string  `json:"date,omitempty" jsonschema:"A daily or longer bar's first trading day."`
	Open      float64 `json:"open"`
	High      float64 `json:"high"`
	Low       float64 `json:"low"`
	Close     float64 `json:"close"`
	Volume    float64 `json:"volume"`
	Forming   bool    `json:"forming,omitempty" jsonschema:"The bar is not complete."`
}

// SymbolsRequest is the input of enum_symbols.
type SymbolsRequest struct {
	Active bool   `json:"active,omitempty" jsonschema:"Only symbols in some portfolio."`
	PortID string `json:"portID,omitempty" validate:"max=128" jsonschema:"Only those in this one, or in CURRENT."`
	Query  string `json:"query,omitempty" validate:"max=128" jsonschema:"Part of a name."`
	Cursor string `json:"cursor,omitempty" validate:"max=256" jsonschema:"A nextCursor."`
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
	NextCursor string          `json:"nextCursor,omitempty" jsonschema:"Present when the list was cut; pass it as cursor."`
}

// InstrumentRequest is the input of get_instrument.
type InstrumentRequest struct {
	Symbol string `json:"symbol" validate:"required,max=128"`
}
