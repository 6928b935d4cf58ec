package mt5

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// number is one of the terminal's doubles, without the binary tail of 1.0850000000000002.
type number struct{ api.Decimal }

func (n *number) UnmarshalJSON(text []byte) error {
	const significantDigits = 14
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return err
	}
	n.Decimal, err = decimal.NewFromString(strconv.FormatFloat(value, 'g', significantDigits, 64))
	return err
}

// ticket names an order, a deal or a position; 0 is none.
type ticket uint64

func (t ticket) String() string {
	if t == 0 {
		return ""
	}
	return strconv.FormatUint(uint64(t), 10)
}

type terminal struct {
	Connected    bool `json:"connected"`
	TradeAllowed bool `json:"trade_allowed"`
	APIDisabled  bool `json:"tradeapi_disabled"`
	// Offset is the seconds that the bridge takes off the server's times.
	Offset int64 `json:"broker_utc_offset_seconds"`
}

const (
	demoAccount, contestAccount = 0, 1
	hedgingMargin               = 2
)

type account struct {
	Login  int64  `json:"login"`
	Server string `json:"server"`
	// Both modes are pointers, as a missing one must not read as 0: demo, and netting.
	TradeMode      *int   `json:"trade_mode"`
	MarginMode     *int   `json:"margin_mode"`
	Currency       string `json:"currency"`
	Leverage       int64  `json:"leverage"`
	Balance        number `json:"balance"`
	Equity         number `json:"equity"`
	Profit         number `json:"profit"`
	Margin         number `json:"margin"`
	MarginFree     number `json:"margin_free"`
	TradeAllowed   *bool  `json:"trade_allowed"`
	ExpertsAllowed *bool  `json:"trade_expert"`
}

func (a *account) hedges() bool { return *a.MarginMode == hedgingMargin }

// kind is the type of an order, a deal or a position. Even ones buy.
type kind int

const (
	buy kind = iota
	sell
	buyLimit
	sellLimit
	buyStop
	sellStop
	buyStopLimit
	sellStopLimit
)

func (k kind) side() api.Side {
	if k%2 == buy {
		return api.Buy
	}
	return api.Sell
}

// signed makes the lots of a sale negative.
func (k kind) signed(lots number) api.Decimal {
	return k.side().Direction().Gain(decimal.Zero, lots.Decimal)
}

type position struct {
	// Ticket addresses it, and changes when it is reopened overnight. Identifier does not.
	Ticket     ticket `json:"ticket"`
	Identifier ticket `json:"identifier"`
	Symbol     string `json:"symbol"`
	Type       kind   `json:"type"`
	Volume     number `json:"volume"`
	Open       number `json:"price_open"`
	Current    number `json:"price_current"`
	SL         number `json:"sl"`
	TP         number `json:"tp"`
	Swap       number `json:"swap"`
	Profit     number `json:"profit"`
	// Millis is when it was opened.
	Millis int64 `json:"time_msc"`
}

func (p *position) signedLots() api.Decimal { return p.Type.signed(p.Volume) }

// An order's states. The others are on the way to one of these.
const (
	stateCancelled = iota + 2
	statePartial
	stateFilled
	stateRejected
	stateExpired
)

// serverReasons are why the server trades by itself.
var serverReasons = map[int]string{4: "stopLoss", 5: "takeProfit", 6: "marginCall", 9: broker.SplitReason}

// origin is what an order and its deals have in common.
type origin struct {
	Symbol   string `json:"symbol"`
	Type     kind   `json:"type"`
	Position ticket `json:"position_id"`
	Reason   int    `json:"reason"`
	Magic    uint64 `json:"magic"`
	Comment  string `json:"comment"`
}

// An order's lifetimes (ENUM_ORDER_TYPE_TIME). Those above timeDay end at a given time.
const timeDay = 1

type order struct {
	origin
	Ticket    ticket `json:"ticket"`
	State     int    `json:"state"`
	TypeTime  int    `json:"type_time"`
	Initial   number `json:"volume_initial"`
	Unfilled  number `json:"volume_current"`
	Price     number `json:"price_open"`
	StopLimit number `json:"price_stoplimit"`
	SL        number `json:"sl"`
	TP        number `json:"tp"`
}

type deal struct {
	origin
	Ticket     ticket `json:"ticket"`
	Order      ticket `json:"order"`
	Millis     int64  `json:"time_msc"`
	Volume     number `json:"volume"`
	Price      number `json:"price"`
	Profit     number `json:"profit"`
	Swap       number `json:"swap"`
	Commission number `json:"commission"`
	Fee        number `json:"fee"`
}

func compareDeals(a, b deal) int {
	return cmp.Or(cmp.Compare(a.Millis, b.Millis), cmp.Compare(a.Ticket, b.Ticket))
}

// isTrade is false for a deposit, a charge and the like.
func (d *deal) isTrade() bool { return d.Type == buy || d.Type == sell }

// chargeReasons are the types of deal (ENUM_DEAL_TYPE) that are profit or loss without being trades.
// Deposits, credit, bonuses and corrections are not.
var chargeReasons = map[kind]string{4: "fee", 7: "fee", 8: "fee", 9: "fee", 12: "interest", 15: "dividend"}

type spec struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	Path           string `json:"path"`
	BaseCurrency   string `json:"currency_base"`
	ProfitCurrency string `json:"currency_profit"`
	MarginCurrency string `json:"currency_margin"`
	Digits         int32  `json:"digits"`
	Point          number `json:"point"`
	TickSize       number `json:"trade_tick_size"`
	TickValue      number `json:"trade_tick_value"`
	ContractSize   number `json:"trade_contract_size"`
	VolumeMin      number `json:"volume_min"`
	VolumeStep     number `json:"volume_step"`
	InitialMargin  number `json:"margin_initial"`
	Bid            number `json:"bid"`
	CalcMode       int    `json:"trade_calc_mode"`
	Execution      int    `json:"trade_exemode"`
	FillingMask    int    `json:"filling_mode"`
	// GTCMode is 0 unless the server deletes pending orders each day.
	GTCMode int `json:"order_gtc_mode"`
}

type tick struct {
	Millis int64  `json:"time_msc"`
	Bid    number `json:"bid"`
	Ask    number `json:"ask"`
	Last   number `json:"last"`
}

// wall is the tick's time on the server's clock, as if that were UTC.
func (t tick) wall(state terminal) time.Time { return time.UnixMilli(t.Millis + state.Offset*1000) }

type candle struct {
	Time       int64   `json:"time"`
	Open       float64 `json:"open"`
	High       float64 `json:"high"`
	Low        float64 `json:"low"`
	Close      float64 `json:"close"`
	TickVolume float64 `json:"tick_volume"`
	RealVolume float64 `json:"real_volume"`
}

// exits are always both sent: an absent one would stay, and null fails.
type exits struct {
	SL api.Decimal `json:"sl"`
	TP api.Decimal `json:"tp"`
}

type amendment struct {
	exits
	Price    *api.Decimal `json:"price,omitempty"`
	TypeTime string       `json:"type_time,omitempty"`
}

type newOrder struct {
	amendment
	Symbol    string      `json:"symbol"`
	Type      string      `json:"type"`
	Volume    api.Decimal `json:"volume"`
	Filling   string      `json:"type_filling"`
	Deviation int         `json:"deviation"`
	Magic     int64       `json:"magic"`
	Comment   string      `json:"comment"`
	Position  ticket      `json:"position,omitempty"`
	// closes is the position with that ticket, as it was read.
	closes *position
}

type result struct {
	Retcode int    `json:"retcode"`
	Order   ticket `json:"order"`
	Deal    ticket `json:"deal"`
	Volume  number `json:"volume"`
	Price   number `json:"price"`
	Comment string `json:"comment"`
}
