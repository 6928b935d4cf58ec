package api

// Between the roles, an operation is POST GatewayPrefix+name with a bearer token.
const (
	GatewayPrefix   = "/v1/"
	RequestIDHeader = "X-Request-Id"
	// These pass on the Caller's Key (percent-encoded), Surface and PaperOnly.
	KeyHeader       = "X-Tickside-Key"
	SurfaceHeader   = "X-Tickside-Surface"
	PaperOnlyHeader = "X-Tickside-Paper-Only"
)

// Operations that only the sidecar calls.
var (
	GetStatus = Operation[NoArguments, GatewayStatus]{Spec{
		Name: "get_status", Title: "Get the gateway's status",
		Description: "Polled twice a second for /health. It must answer from memory, without waiting for a broker.",
	}}
	Diagnose = Operation[DiagnoseRequest, Diagnosis]{Spec{
		Name: "diagnose", Title: "Run diagnostics", OpenWorld: true,
		Description: "Tests each feed and account, for tickside doctor.",
	}}
)

// State is the health of a part of the system.
type State string

// The states.
const (
	Up       State = "up"
	Degraded State = "degraded"
	Down     State = "down"
)

// GatewayStatus is the result of get_status.
type GatewayStatus struct {
	Version string `json:"version"`
	Brokers State  `json:"brokers" validate:"oneof=up degraded down" jsonschema:"The last known combined status of brokers and feeds."`
	Store   State  `json:"store,omitempty" validate:"omitempty,oneof=up down" jsonschema:"down if the database cannot be read or written."`
	// PaperOnly is a pointer so that an engine which does not know of it is not taken to say yes.
	PaperOnly *bool `json:"paperOnly,omitempty" jsonschema:"Whether all accounts are paper accounts. Callers without a key get every scope if true, none if false, and MarketData if absent."`
}

// DiagnoseRequest is the input of diagnose.
type DiagnoseRequest struct {
	NotifyTest bool `json:"notifyTest,omitempty" jsonschema:"Also send a test message to each notification receiver."`
}

// Diagnosis is the result of diagnose.
type Diagnosis struct {
	Checks []Check `json:"checks"`
}

// Check is one finding of a Diagnosis.
type Check struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail" jsonschema:"What was found, or what to fix."`
	ByHand  bool   `json:"byHand,omitempty" jsonschema:"Whether the user must verify this manually."`
}

// BinaryType is the media type of a Binary result.
const BinaryType = "application/octet-stream"

// Binary is a result that passes between the roles as bytes, not as JSON.
type Binary interface {
	Pack() ([]byte, error)
	// Unpack may keep the bytes.
	Unpack([]byte) error
}
