package api

// ApprovalKind is what an operator is asked to approve.
type ApprovalKind string

// The kinds.
const (
	ApprovesOrder          ApprovalKind = "order"
	ApprovesOrderChange    ApprovalKind = "orderChange"
	ApprovesPositionChange ApprovalKind = "positionChange"
	ApprovesCancellation   ApprovalKind = "cancellation"
	ApprovesRun            ApprovalKind = "run"
)

// Approval is what an operator decides on, as it stood when it was asked for. Its JSON is a stored format.
type Approval struct {
	Kind        ApprovalKind `json:"kind" validate:"oneof=order orderChange positionChange cancellation run"`
	Summary     string       `json:"summary" jsonschema:"The request, its value, its risk and who asked, in words."`
	RequestedBy string       `json:"requestedBy,omitempty" jsonschema:"The name of the key that asked, if there was one."`
	Surface     Surface      `json:"surface,omitempty" jsonschema:"How the request came in."`
	TargetID    string       `json:"targetID,omitempty" jsonschema:"The order or position that would be changed."`
	Changes     []Change     `json:"changes,omitempty"`
	Currency    string       `json:"currency"`
	Exposure
	Before *Exposure `json:"before,omitempty" jsonschema:"For a change: the value and risk without it."`
}

// Change is one term of an order or a position, before and after.
type Change struct {
	Field string `json:"field" jsonschema:"Such as quantity or stopLoss."`
	From  string `json:"from" jsonschema:"none if it is not set."`
	To    string `json:"to" jsonschema:"none if it would be removed."`
}

// Exposure is the money at stake, in the account's currency.
type Exposure struct {
	Price         *Decimal `json:"price,omitempty" jsonschema:"The entry price that risk is measured from."`
	Value         Decimal  `json:"value" jsonschema:"Of the order or position; for a run, its capital."`
	PositionValue *Decimal `json:"positionValue,omitempty" jsonschema:"Present if more is held or on order: the value of it all."`
	Risk          *Decimal `json:"risk" jsonschema:"The loss at the stop, or null without one. For legs, their worst loss; for a run, the drawdown at which it pauses."`
}
