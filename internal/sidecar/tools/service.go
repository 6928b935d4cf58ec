package tools

import (
	"context"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// Health reports the state as last seen. It never waits on the gateway.
func (c *Catalog) Health() api.Health {
	gateway, brokers := c.options.Gateway.States()
	return api.NewHealth(gateway, brokers, c.options.Gateway.StoreState())
}

func (c *Catalog) health(context.Context, *api.NoArguments) (*api.Health, error) {
	return new(c.Health()), nil
}

func appVersion(context.Context, *api.NoArguments) (*api.AppVersion, error) {
	return &api.AppVersion{App: "Tickside", Version: api.Version}, nil
}

func metadata(context.Context, *api.NoArguments) (*api.Metadata, error) { return outputCatalog(), nil }

var outputCatalog = sync.OnceValue(func() *api.Metadata {
	entries := map[string]api.MetadataEntry{}
	for _, name := range indicators.Types() {
		definition, _ := indicators.Lookup(name)
		add := func(path string, doc indicators.Doc) {
			entries[path] = api.MetadataEntry{
				Label: doc.Label, DisplayName: doc.DisplayName, Description: doc.Description,
				Interpretation: doc.Interpretation, Unit: doc.Unit, Category: string(definition.Category),
			}
		}
		add(name, definition.Doc)
		for _, field := range definition.Fields {
			add(fieldPath(definition, field), field.Doc)
		}
	}
	return &api.Metadata{Version: 1, Count: len(entries), Entries: entries}
})

func fieldPath(definition *indicators.Definition, field indicators.Field) string {
	if definition.Shape == indicators.List || definition.Shape == indicators.Rows {
		return definition.Type + "[]." + field.Name
	}
	return definition.Type + "." + field.Name
}

func (c *Catalog) listIndicators(_ context.Context, request *api.IndicatorsRequest) (*api.Indicators, error) {
	if request.Type == "" {
		return searchIndicators(request.Query), nil
	}
	indicator, err := indicators.New(request.Type)
	if err != nil {
		hint := spelling.Hint(request.Type, indicators.Types(), "types are case-sensitive")
		return nil, api.Errorf(api.InvalidArgument, "unknown indicator type '%s'; %s; search with query",
			request.Type, hint).At("type")
	}
	return &api.Indicators{
		Indicators: []string{request.Type},
		Indicator:  DescribeIndicator(indicator, c.options.MinBars),
	}, nil
}

// DescribeIndicator gives an indicator's parameters and outputs.
func DescribeIndicator(indicator indicators.Indicator, structureMin int) *api.IndicatorInfo {
	info := &api.IndicatorInfo{
		Type: indicator.Type, Name: indicator.Doc.DisplayName, Category: string(indicator.Category),
		Description: indicator.Doc.Description, Interpretation: indicator.Doc.Interpretation,
		MinBars: indicator.MinBars(structureMin), Parameters: []api.ParameterInfo{}, Drawing: indicator.Drawing(),
	}
	for _, param := range indicator.Params {
		info.Parameters = append(info.Parameters, api.ParameterInfo{
			Name:        param.Name,
			Kind:        param.Kind.String(),
			Default:     api.Scalar(param.Default),
			Aliases:     param.Aliases,
			Description: param.Doc,
		})
	}
	for _, field := range indicator.Fields {
		info.Outputs = append(
			info.Outputs,
			api.OutputInfo{Path: fieldPath(indicator.Definition, field), Description: field.Doc.Description},
		)
	}
	if info.Outputs == nil {
		info.Outputs = []api.OutputInfo{{Path: indicator.Type, Description: indicator.Doc.DisplayName}}
	}
	return info
}
