package api

// CheckChange previews modify_order and modify_position.
var CheckChange = Operation[ChangeRequest, ChangeCheck]{Spec{
	Name: "check_change", Title: "Check a change", Scope: TradingExecute, OpenWorld: true,
	Description: "Use to preview a change to an order or position. Sends nothing.",
	Example:     `{"symbol":"DEMO-FX","takeProfit":1.5}`,
}}

// Stake is what is at stake in an order or a position, in the account's currency and before costs.
type Stake struct {
	Value        *Decimal `json:"value,omitempty" jsonschema:"What the units are worth."`
	Risk         *Decimal `json:"risk" jsonschema:"The loss at its stop; null without one."`
	RiskPct      *Decimal `json:"riskPct,omitempty" jsonschema:"That loss, in percent of equity."`
	Reward       *Decimal `json:"reward,omitempty" jsonschema:"The gain at takeProfit."`
	RewardToRisk *Decimal `json:"rewardToRisk,omitempty"`
}

// ChangeRequest is the input of check_change: the arguments of modify_order, or those of modify_position.
type ChangeRequest struct {
	OrderID string `json:"orderID,omitempty" validate:"max=128"`
	PositionRef
	Quantity   *Decimal    `json:"quantity,omitempty" validate:"omitnil,positive"`
	LimitPrice *Decimal    `json:"limitPrice,omitempty" validate:"omitnil,positive"`
	StopPrice  *Decimal    `json:"stopPrice,omitempty" validate:"omitnil,positive"`
	TIF        TimeInForce `json:"tif,omitempty" validate:"omitempty,oneof=day gtc"`
	Exits
	ManagedExits
	ManagedRemovals
	AccountRef
}

// OfOrder is the call of modify_order that is being checked.
func (r *ChangeRequest) OfOrder() *ModifyOrderRequest {
	return &ModifyOrderRequest{
		OrderID: r.OrderID, Quantity: r.Quantity, LimitPrice: r.LimitPrice, StopPrice: r.StopPrice, TIF: r.TIF,
		Exits: r.Exits, AccountRef: r.AccountRef,
	}
}

// OfPosition is the call of modify_position that is being checked.
func (r *ChangeRequest) OfPosition() *ModifyPositionRequest {
	return &ModifyPositionRequest{r.PositionRef, r.Exits, r.ManagedExits, r.ManagedRemovals, r.AccountRef}
}

func (r *ChangeRequest) check() *Error {
	ofOrder := r.OrderID != ""
	switch {
	case ofOrder == (r.PositionRef != PositionRef{}):
		return Errorf(InvalidArgument, "give either orderID, or a position's positionID or symbol").At("orderID")
	case ofOrder && (r.Given() || r.ManagedRemovals != ManagedRemovals{}):
		return Errorf(InvalidArgument, "only a position's trail, break-even and targets can be changed").At("orderID")
	case ofOrder:
		return r.OfOrder().check()
	case countSet(r.Quantity, r.LimitPrice, r.StopPrice) > 0 || r.TIF != "":
		return Errorf(InvalidArgument, "quantity, limitPrice, stopPrice and tif need an orderID").At("orderID")
	}
	return r.OfPosition().check()
}

// ChangeCheck is the result of check_change.
type ChangeCheck struct {
	AccountHeader
	Passed        bool        `json:"passed"`
	Violations    []Violation `json:"violations"`
	NeedsApproval bool        `json:"needsApproval"`
	Currency      string      `json:"currency"`
	Before        ChangeTerms `json:"before"`
	After         ChangeTerms `json:"after" jsonschema:"The terms after the change, with prices rounded to the tick."`
	Warnings      []string    `json:"warnings,omitempty"`
}

// ChangeTerms are an order, or a position as the order that would open it. A position's stake, and that of its
// exits, is measured from its average entry.
type ChangeTerms struct {
	OrderParams
	Stake
}
