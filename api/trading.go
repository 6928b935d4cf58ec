package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

var (
	placesOrders  = Effect{Writes: true, Destructive: true, Accumulates: true, SendsOrders: true}
	changesOrders = Effect{Writes: true, Destructive: true, SendsOrders: true}
)

// The operations that trade, which the gateway runs.
var (
	CheckSafety = Operation[OrderRequest, SafetyCheck]{
		Spec{
			Name:      "check_safety",
			Title:     "Preview an order",
			Scope:     AccountsRead,
			OpenWorld: true,
			Description: "Previews an order's size, risk and margin, and checks the risk limits. Sends nothing. Use " +
				"before placing an order, with the same arguments.",
			Example: `{"symbol":"DEMO-FX","side":"buy","riskPct":1,"stopPips":20,"takeProfitPips":40}`,
		},
	}
	PlaceOrder = Operation[OrderRequest, Order]{
		Spec{
			Name:      "place_order",
			Title:     "Place an order",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    placesOrders,
			Description: "Places an order, with its stop loss and target, and returns its status. Use when the user " +
				"asks to trade. Set a clientOrderID and reuse it on any retry, so that the order is placed at most " +
				"once. Status unknown means it may have gone through: check get_orders, and never resend it under a " +
				"new ID.",
			Example: `{"symbol":"DEMO-FX","side":"buy","riskPct":1,"stopPips":20,"takeProfitPips":40,` +
				`"clientOrderID":"first-trade"}`,
		},
	}
	ModifyOrder = Operation[ModifyOrderRequest, Order]{
		Spec{
			Name:      "modify_order",
			Title:     "Modify an order",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    changesOrders,
			Description: "Changes a working or GTT order; omitted fields are unchanged. Use before it fills; " +
				"afterwards use modify_position.",
			Example: `{"orderID":"T7K2M4QX9ABCD","limitPrice":1.05}`,
		},
	}
	CancelOrder = Operation[CancelRequest, Cancellation]{
		Spec{
			Name:      "cancel_order",
			Title:     "Cancel orders",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    changesOrders,
			Description: "Cancels working or GTT orders and returns their status. Use when an order is no longer " +
				"wanted.",
			Example: `{"orderID":"T7K2M4QX9ABCD"}`,
		},
	}
	ModifyPosition = Operation[ModifyPositionRequest, PositionChange]{
		Spec{
			Name:      "modify_position",
			Title:     "Move a stop or target",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    changesOrders,
			Description: "Use to set or move a position's stop loss, trailing stop or targets. Omitted fields are " +
				"unchanged.",
			Example: `{"symbol":"DEMO-FX","takeProfit":1.5}`,
		},
	}
	ClosePosition = Operation[CloseRequest, Order]{Spec{
		Name: "close_position", Title: "Close a position", Scope: TradingExecute, OpenWorld: true, Effect: placesOrders,
		Description: "Closes all or part of a position at market; the rest keeps its stop and target. Use to exit. " +
			"No limit, halt or approval blocks it, unless it removes an option hedge.",
		Example: `{"symbol":"DEMO-FX"}`,
	}}
	PlaceGTTOrder = Operation[GTTRequest, Order]{
		Spec{
			Name:      "place_gtt_order",
			Title:     "Place a GTT order",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    placesOrders,
			Description: "Places a good-till-triggered order. With triggerPrice, it trades when that price is " +
				"reached. Without it, stopLoss and takeProfit are a one-cancels-other exit for a position. Use for " +
				"unattended trades.",
			Example: `{"symbol":"DEMO-STOCK","side":"buy","quantity":10,"triggerPrice":50}`,
		},
	}
	SetupSwingTrade = Operation[SwingRequest, Order]{
		Spec{
			Name:      "setup_swing_trade",
			Title:     "Set up a swing trade",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    placesOrders,
			Description: "Places a good-till-triggered entry whose stop and target activate on the fill. A stop " +
				"above the entry means a short. Use when the user gives all three prices.",
			Example: `{"symbol":"DEMO-STOCK","entryPrice":50,"stopLoss":45,"takeProfit":60,"riskPct":0.5}`,
		},
	}
	HaltTrading = Operation[HaltRequest, SystemStatus]{
		Spec{
			Name:      "halt_trading",
			Title:     "Halt trading",
			Scope:     TradingExecute,
			OpenWorld: true,
			Effect:    changesOrders,
			Description: "Cancels working entries and blocks new ones until an operator resumes trading. Positions " +
				"keep their stops and can be closed. Use when something looks wrong or the user says stop.",
			Example: `{"reason":"The prices look wrong."}`,
		},
	}
	// FindOrder is how a sidecar learns what became of a write whose reply was lost.
	FindOrder = Operation[FindOrderRequest, Order]{Spec{
		Name: "find_order", Title: "Find an order's outcome", Scope: TradingExecute, OpenWorld: true,
		Description: "Returns the result or error of the earlier call with this clientOrderID, and sends nothing. If " +
			"there was no such call, the error code is not_found.",
	}}
)

// generatedPrefix marks a clientOrderID that the caller did not choose. The mark
// is in the id so that it survives a retry with the id that an error gave.
const generatedPrefix = "auto-"

// Idempotency names a call that may create an order.
type Idempotency struct {
	AccountRef
	ClientOrderID string `json:"clientOrderID,omitempty" validate:"max=128" jsonschema:"Your unique ID. Reuse it to retry safely." details:"A repeated call returns the original order."`
}

// EnsureID gives the call a generated id if it has none.
func (i *Idempotency) EnsureID() {
	if i.ClientOrderID == "" {
		i.ClientOrderID = generatedPrefix + rand.Text()[:16]
	}
}

// Generated reports whether the caller left the id to us.
func (i *Idempotency) Generated() bool { return strings.HasPrefix(i.ClientOrderID, generatedPrefix) }

// Identity returns the part of the request that names it.
func (i *Idempotency) Identity() *Idempotency { return i }

// Idempotent is the input of an operation that may create an order.
type Idempotent interface {
	Identity() *Idempotency
	// Fingerprint is equal for requests that ask for the same thing.
	Fingerprint() string
}

// fingerprint hashes a request from which the caller has cleared what does not count.
func fingerprint(operation string, request any) string {
	encoded, _ := json.Marshal(request) // strings and decimals always encode
	hash := sha256.Sum256(append(encoded, operation...))
	return hex.EncodeToString(hash[:12])
}

// Size is a quantity, given in one of three ways.
type Size struct {
	Quantity *Decimal `json:"quantity,omitempty" validate:"omitnil,positive" jsonschema:"In units (shares, coins, base currency). Or pass lots or riskPct."`
	Lots     *Decimal `json:"lots,omitempty" validate:"omitnil,positive" details:"The size in lots or option contracts."`
	RiskPct  *Decimal `json:"riskPct,omitempty" validate:"omitnil,positive" jsonschema:"Percent of equity lost at the stop: 1 is 1%."`
}

func (s *Size) given() int { return countSet(s.Quantity, s.Lots, s.RiskPct) }

func (s *Size) checkSize(hasStop bool) *Error {
	switch {
	case s.given() != 1:
		return Errorf(InvalidArgument, "give exactly one of quantity, lots and riskPct").At("quantity")
	case s.RiskPct != nil && !hasStop:
		return Errorf(InvalidArgument, "riskPct needs a stop to measure the risk from; give stopLoss").At("stopLoss")
	}
	return nil
}

func countSet(values ...*Decimal) (count int) {
	for _, value := range values {
		if value != nil {
			count++
		}
	}
	return count
}

// OrderRequest is the input of place_order and check_safety.
type OrderRequest struct {
	Symbol string `json:"symbol,omitempty" validate:"max=128"`
	Side   Side   `json:"side,omitempty" validate:"omitempty,oneof=buy sell sellShort buyToCover" jsonschema:"For stocks, sell only closes a long; sellShort opens a short."`
	Size
	Value          *Decimal    `json:"value,omitempty" validate:"omitnil,positive" jsonschema:"Cash to spend, instead of quantity."`
	Type           OrderType   `json:"type,omitempty" default:"\"market\"" validate:"oneof=market limit stop stopLimit"`
	LimitPrice     *Decimal    `json:"limitPrice,omitempty" jsonschema:"With legs: net debit per unit, negative for a credit." details:"Required for limit and stopLimit orders."`
	StopPrice      *Decimal    `json:"stopPrice,omitempty" validate:"omitnil,positive" jsonschema:"Trigger price of a stop order."`
	StopLoss       *Decimal    `json:"stopLoss,omitempty" validate:"omitnil,positive" jsonschema:"Protective stop price."`
	StopPips       *Decimal    `json:"stopPips,omitempty" validate:"omitnil,positive" jsonschema:"Stop distance from entry." details:"In pips. Use instead of stopLoss."`
	TakeProfit     *Decimal    `json:"takeProfit,omitempty" validate:"omitnil,positive" details:"The profit target price."`
	TakeProfitPips *Decimal    `json:"takeProfitPips,omitempty" validate:"omitnil,positive" details:"The target's distance from the entry, in pips. Use instead of takeProfit."`
	TIF            TimeInForce `json:"tif,omitempty" default:"\"gtc\"" validate:"oneof=day gtc ioc" details:"Time in force."`
	Legs           []Leg       `json:"legs,omitempty" validate:"max=4,dive" jsonschema:"Option legs, instead of symbol, side and quantity." details:"All must have the same underlying."`
	ManagedExits
	Labels
	Idempotency
}

func (r *OrderRequest) check() *Error {
	if len(r.Legs) > 0 && (r.Symbol != "" || r.Side != "" || r.given() > 0 || r.Value != nil) {
		return Errorf(InvalidArgument, "give either legs, or symbol, side and a size").At("legs")
	}
	if len(r.Legs) == 1 {
		r.Symbol, r.Side, r.Quantity, r.Legs = r.Legs[0].Symbol, r.Legs[0].Side, &r.Legs[0].Quantity, nil
	}
	switch {
	case countSet(r.StopLoss, r.StopPips) > 1:
		return Errorf(InvalidArgument, "give stopLoss or stopPips, not both").At("stopPips")
	case countSet(r.TakeProfit, r.TakeProfitPips) > 1:
		return Errorf(InvalidArgument, "give takeProfit or takeProfitPips, not both").At("takeProfitPips")
	case r.TIF == IOC && (r.Type == Stop || r.Type == StopLimit):
		return Errorf(InvalidArgument, "a %s order waits for its price, so it cannot be ioc", r.Type).At("tif")
	}
	if err := CheckPrices(r.Type, r.LimitPrice, r.StopPrice); err != nil {
		return err
	}
	switch {
	case len(r.Legs) > 0 && r.Given():
		return Errorf(InvalidArgument, "a multi-leg order takes no trail, breakEvenAtR or targets").At("legs")
	case len(r.Legs) > 0:
		return r.checkLegs()
	case r.LimitPrice != nil && !r.LimitPrice.IsPositive():
		return Errorf(InvalidArgument, "limitPrice must be a number above 0").At("limitPrice")
	case r.Symbol == "":
		return Errorf(InvalidArgument, "symbol is required").At("symbol")
	case r.Side == "":
		return Errorf(InvalidArgument, "side is required: buy, sell, sellShort or buyToCover").At("side")
	}
	hasStop := countSet(r.StopLoss, r.StopPips) > 0
	if err := r.checkManaged(hasStop, countSet(r.TakeProfit, r.TakeProfitPips) > 0); err != nil {
		return err
	}
	switch {
	case r.Value == nil:
		return r.checkSize(hasStop || r.Trail != nil)
	case r.given() > 0:
		return Errorf(InvalidArgument, "give exactly one of quantity, lots, riskPct and value").At("value")
	}
	return nil
}

// CheckPrices refuses a price that the type lacks or would ignore.
func CheckPrices(kind OrderType, limitPrice, stopPrice *Decimal) *Error {
	needsLimit, needsStop := kind == Limit || kind == StopLimit, kind == Stop || kind == StopLimit
	switch {
	case needsLimit && limitPrice == nil:
		return Errorf(InvalidArgument, "a %s order needs limitPrice", kind).At("limitPrice")
	case needsStop && stopPrice == nil:
		return Errorf(InvalidArgument, "a %s order needs stopPrice", kind).At("stopPrice")
	case !needsLimit && limitPrice != nil:
		return Errorf(
			InvalidArgument,
			"a %s order takes no limitPrice; set type to limit or stopLimit",
			kind,
		).At("limitPrice")
	case !needsStop && stopPrice != nil:
		return Errorf(
			InvalidArgument,
			"a %s order takes no stopPrice; to protect the position give stopLoss, or set type to stop",
			kind,
		).At("stopPrice")
	}
	return nil
}

// Fingerprint implements Idempotent.
func (r *OrderRequest) Fingerprint() string {
	plain := *r
	plain.Idempotency, plain.Symbol = Idempotency{}, strings.ToUpper(r.Symbol)
	return fingerprint(PlaceOrder.Name, plain)
}

// SafetyCheck is the result of check_safety. Money is in the account's currency.
type SafetyCheck struct {
	AccountHeader
	Passed     bool        `json:"passed"`
	Sent       bool        `json:"sent" jsonschema:"Always false: this is only a preview."`
	Violations []Violation `json:"violations"`
	OrderParams
	EntryPrice  Decimal `json:"entryPrice" jsonschema:"The price that risk is measured from."`
	MinQuantity Decimal `json:"minQuantity" jsonschema:"The broker's minimum order size, in units."`
	Currency    string  `json:"currency"`
	Stake
	Margin        Decimal `json:"margin" jsonschema:"The cash or margin that the order requires."`
	Exit          bool    `json:"exit" jsonschema:"Whether the order increases neither the maximum loss nor the margin. If so, no limit applies."`
	NeedsApproval bool    `json:"needsApproval"`
	Sizing        *Sizing `json:"sizing,omitempty"`
	Payoff        *Payoff `json:"payoff,omitempty" jsonschema:"The payoff at expiration, for an order that opens option positions."`
	ManagedExits
	Warnings []string `json:"warnings,omitempty"`
}

// GTTRequest is the input of place_gtt_order.
type GTTRequest struct {
	Symbol string `json:"symbol" validate:"required,max=128"`
	Side   Side   `json:"side,omitempty" validate:"omitempty,oneof=buy sell sellShort buyToCover" jsonschema:"Required with triggerPrice."`
	Size
	TriggerPrice *Decimal `json:"triggerPrice,omitempty" validate:"omitnil,positive" details:"The price that triggers the order."`
	StopLoss     *Decimal `json:"stopLoss,omitempty" validate:"omitnil,positive"`
	TakeProfit   *Decimal `json:"takeProfit,omitempty" validate:"omitnil,positive"`
	MaxGapPct    *Decimal `json:"maxGapPct,omitempty" validate:"omitnil,positive" jsonschema:"Maximum slippage past the trigger." details:"In percent. Defaults to half the distance to the stop."`
	Labels
	Idempotency
}

func (r *GTTRequest) check() *Error {
	switch {
	case r.TriggerPrice != nil && r.Side == "":
		return Errorf(InvalidArgument, "side is required with triggerPrice").At("side")
	case r.TriggerPrice != nil:
		return r.checkSize(r.StopLoss != nil)
	case r.MaxGapPct != nil:
		return Errorf(InvalidArgument, "maxGapPct applies only with triggerPrice").At("maxGapPct")
	case countSet(r.StopLoss, r.TakeProfit) == 0:
		return Errorf(
			InvalidArgument,
			"give triggerPrice, or stopLoss and takeProfit to exit a position",
		).At("triggerPrice")
	case r.RiskPct != nil || r.given() > 1:
		return Errorf(
			InvalidArgument,
			"size an exit with quantity or lots, or leave both out for the whole position",
		).At("quantity")
	}
	return nil
}

// Fingerprint implements Idempotent.
func (r *GTTRequest) Fingerprint() string {
	plain := *r
	plain.Idempotency, plain.Symbol = Idempotency{}, strings.ToUpper(r.Symbol)
	return fingerprint(PlaceGTTOrder.Name, plain)
}

// SwingRequest is the input of setup_swing_trade.
type SwingRequest struct {
	Symbol     string   `json:"symbol" validate:"required,max=128"`
	EntryPrice Decimal  `json:"entryPrice" validate:"positive"`
	StopLoss   Decimal  `json:"stopLoss" validate:"positive"`
	TakeProfit Decimal  `json:"takeProfit" validate:"positive"`
	MaxGapPct  *Decimal `json:"maxGapPct,omitempty" validate:"omitnil,positive" jsonschema:"Maximum slippage past the entry." details:"In percent. Defaults to half the distance to the stop."`
	Size
	Labels
	Idempotency
}

func (r *SwingRequest) check() *Error {
	if r.EntryPrice.Cmp(r.StopLoss)*r.TakeProfit.Cmp(r.EntryPrice) <= 0 {
		return Errorf(InvalidArgument, "entryPrice must lie between stopLoss and takeProfit").At("stopLoss")
	}
	return r.checkSize(true)
}

// AsGTT is the trigger that the swing trade stands for.
func (r *SwingRequest) AsGTT() *GTTRequest {
	side := Buy
	if r.StopLoss.GreaterThan(r.EntryPrice) {
		side = SellShort
	}
	return &GTTRequest{
		r.Symbol, side, r.Size, &r.EntryPrice, &r.StopLoss, &r.TakeProfit, r.MaxGapPct, r.Labels, r.Idempotency,
	}
}

// Fingerprint implements Idempotent.
func (r *SwingRequest) Fingerprint() string { return r.AsGTT().Fingerprint() }

// FindOrderRequest is the input of find_order.
type FindOrderRequest struct {
	Idempotency
	Fingerprint string `json:"fingerprint" validate:"max=64" jsonschema:"A hash of the original call's arguments, to distinguish it from an earlier call with the same ID. A gateway may ignore it."`
}

// HaltRequest is the input of halt_trading.
type HaltRequest struct {
	Reason     string `json:"reason" validate:"required,max=500"`
	AccountKey string `json:"accountKey,omitempty" validate:"max=128" jsonschema:"Omit to halt all accounts."`
}
