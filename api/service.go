package api

import "github.com/tickside/tickside/indicators"

// Version is the release. Builds of a tagged commit set it with -ldflags.
var Version = "0.1.0"

// The operations that describe the service, which the sidecar runs.
var (
	GetHealth = Operation[NoArguments, Health]{Spec{
		Name: "health", Title: "Check health",
		Description: "Checks the gateway and brokers. Use when other tools fail.",
	}}
	GetAppVersion = Operation[NoArguments, AppVersion]{Spec{
		Name: "get_app_version", Title: "Get the version",
		Description: "Returns the server's version. Use when reporting a problem.",
	}}
	GetMetadata = Operation[NoArguments, Metadata]{
		Spec{
			Name:        "metadata",
			Title:       "Get the output catalog",
			Description: "Labels and units of compute's outputs. Very large: use only from a program.",
		},
	}
	ListIndicators = Operation[IndicatorsRequest, Indicators]{
		Spec{
			Name:  "list_indicators",
			Title: "List indicators",
			Description: "Lists or searches indicator types. Pass type for its parameters and outputs. Use when " +
				"unsure of a name.",
			Example: `{"type": "macd"}`,
		},
	}
)

// Health is the result of health.
type Health struct {
	OK       bool     `json:"ok" jsonschema:"Whether the sidecar is running, so that compute works on posted bars. For a gateway: whether its database works."`
	Version  string   `json:"version"`
	Gateway  State    `json:"gateway" validate:"oneof=up degraded down"`
	Brokers  State    `json:"brokers" validate:"oneof=up degraded down"`
	Store    State    `json:"store,omitempty" validate:"omitempty,oneof=down" jsonschema:"Present while the database cannot be read or written."`
	Warnings []string `json:"warnings,omitempty"`
}

// NewHealth sums up the states. Anyone may read it, so it does not give the cause of a failure, which names files.
func NewHealth(gateway, brokers, store State) Health {
	health := Health{OK: true, Version: Version, Gateway: gateway, Brokers: brokers}
	if gateway == Up && store == Down {
		health.Gateway, health.Store = Degraded, Down
		health.Warnings = []string{"The gateway's database is unavailable or cannot be written, so orders, halts " +
			"and stops that the gateway holds may fail. The gateway's log gives the cause."}
	}
	return health
}

// AppVersion is the result of get_app_version.
type AppVersion struct {
	App     string `json:"app"`
	Version string `json:"version"`
}

// Metadata is the result of metadata.
type Metadata struct {
	Version int                      `json:"version"`
	Count   int                      `json:"count"`
	Entries map[string]MetadataEntry `json:"entries" jsonschema:"Keyed by output path, such as rsi, macd.hist or orderBlocks[].top."`
}

// MetadataEntry describes one type or one of its fields.
type MetadataEntry struct {
	Label          string `json:"label"`
	DisplayName    string `json:"displayName"`
	Description    string `json:"description"`
	Interpretation string `json:"interpretation"`
	Unit           string `json:"unit"`
	Category       string `json:"category"`
}

// IndicatorsRequest is the input of list_indicators.
type IndicatorsRequest struct {
	Type  string `json:"type,omitempty" validate:"max=64" details:"An indicator type to describe, such as macd."`
	Query string `json:"query,omitempty" validate:"max=200" details:"Words to search for."`
}

// Indicators is the result of list_indicators.
type Indicators struct {
	Indicators   []string          `json:"indicators"`
	Descriptions map[string]string `json:"descriptions,omitempty" jsonschema:"A one-line description of each type, or only its name if there are many."`
	Warnings     []string          `json:"warnings,omitempty"`
	Indicator    *IndicatorInfo    `json:"indicator,omitempty" jsonschema:"The indicator's details. Present if type was passed."`
}

// IndicatorInfo describes one type.
type IndicatorInfo struct {
	Type           string             `json:"type"`
	Name           string             `json:"name"`
	Category       string             `json:"category"`
	Description    string             `json:"description"`
	Interpretation string             `json:"interpretation"`
	MinBars        int                `json:"minBars" jsonschema:"The minimum number of bars needed with default parameters."`
	Parameters     []ParameterInfo    `json:"parameters"`
	Outputs        []OutputInfo       `json:"outputs"`
	Drawing        indicators.Drawing `json:"drawing"`
}

// ParameterInfo describes one parameter of a type.
type ParameterInfo struct {
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	Default     Scalar   `json:"default,omitzero"`
	Aliases     []string `json:"aliases,omitempty"`
	Description string   `json:"description"`
}

// OutputInfo describes one output of a type.
type OutputInfo struct {
	Path        string `json:"path"`
	Description string `json:"description"`
}
