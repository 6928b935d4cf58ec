package api

// CancelArguments are the input of the cancel_order tool, which the sidecar turns into a CancelRequest.
type CancelArguments struct {
	OrderID       List   `json:"orderID,omitempty" validate:"max=100,dive,max=128" jsonschema:"One or more, comma-separated."`
	ClientOrderID string `json:"clientOrderID,omitempty" validate:"max=128" details:"Use instead of orderID."`
	AccountRef
}

func (r *CancelArguments) check() *Error {
	switch {
	case len(r.OrderID) == 0 && r.ClientOrderID == "":
		return Errorf(InvalidArgument, "orderID is required, unless clientOrderID is given").At("orderID")
	case len(r.OrderID) > 0 && r.ClientOrderID != "":
		return Errorf(InvalidArgument, "give orderID or clientOrderID, not both").At("clientOrderID")
	}
	return nil
}
