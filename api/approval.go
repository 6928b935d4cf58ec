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
	Summary     string       `json:"summary" jsonschema:"A plain-language summary of the request, its value, its risk and who made it."`
	RequestedBy string       `json:"requestedBy,omitempty" jsonschema:"The name of the API key that made the request, if any."`
	Surface     Surface      `json:"surface,omitempty" jsonschema:"The interface that the request used."`
	TargetID    string       `json:"targetID,omitempty" jsonschema:"The order or position that would be changed."`
	Changes     []Change     `json:"changes,omitempty"`
	Currency    string       `json:"currency"`
	Exposure
	Before *Exposure `json:"before,omitempty" jsonschema:"For a change: the value and risk without it."`
}

// Change is one term of an order or a position, before and after.
type Change struct {
	Field string `json:"field" jsonschema:"The field that would change, such as quantity or stopLoss."`
	From  string `json:"from" jsonschema:"The current value, or none if it is not set."`
	To    string `json:"to" jsonschema:"The new value, or none if it would be removed."`
}

// Exposure is the money at stake, in the account's currency.
type Exposure struct {
	Price         *Decimal `json:"price,omitempty" jsonschema:"The entry price that risk is measured from."`
	Value         Decimal  `json:"value" jsonschema:"The value of the order or position. For a strategy run, its capital."`
	PositionValue *Decimal `json:"positionValue,omitempty" jsonschema:"The total value including existing positions and working orders, if there are any."`
	Risk          *Decimal `json:"risk" jsonschema:"The loss at the stop, or null if there is none. For a multi-leg order, the maximum loss. For a run, the drawdown at which it pauses."`
}
