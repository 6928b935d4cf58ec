// Package tools is the catalog of operations, resources and prompts. Every
// surface calls through it: authorise, decode, validate, run, encode.
package tools

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/analysis"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
)

// Options configure a Catalog.
type Options struct {
	Gateway  *client.Client
	Recorder *telemetry.Recorder
	// Budget bounds the memory that work and replies take.
	Budget           *memory.Budget
	MaxBars, MinBars int
	Configs          library.Library
	// EnableWrite allows the tools that change things. Without it no key can use them.
	EnableWrite bool
	// BeforeWrite, if set, sees the checked input of each write to the gateway, and may refuse it.
	BeforeWrite func(ctx context.Context, operation api.Spec, input any) error
}

// Catalog holds what the sidecar serves. Add to it before it is first used.
type Catalog struct {
	options Options
	listed  []*Tool
	byName  map[string]*Tool // with the aliases

	resources []ResourceFamily
	prompts   []Prompt

	eventWaits *semaphore.Weighted
}

// New returns the catalog of every tool.
func New(options Options) *Catalog {
	c := &Catalog{options: options, byName: map[string]*Tool{}, eventWaits: semaphore.NewWeighted(maxEventWaits)}
	computer := &compute.Service{
		MaxBars: options.MaxBars, MinBars: options.MinBars, Budget: options.Budget,
		Authorize: func(ctx context.Context) error { return c.permit(ctx, "compute by symbol", api.MarketData) },
		Fetch: func(ctx context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
			return client.Call(ctx, options.Gateway, api.GetClosedBars, request)
		},
		FetchMany: func(ctx context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
			return client.Call(ctx, options.Gateway, api.GetManyClosedBars, request)
		},
		History: func(ctx context.Context, request *api.HistoryRequest) (*api.History, error) {
			return client.Call(ctx, options.Gateway, api.GetHistory, request)
		},
	}
	studies := &analysis.Service{Gateway: options.Gateway, Compute: computer, Permit: c.permit, Now: time.Now}
	c.addRoutes(
		raw(api.Compute.Route(), computer.Run),
		Define(api.ListIndicators, c.listIndicators),
		Define(api.GetMetadata, metadata),
		raw(api.RenderChart.Route(), c.renderChart(computer)),
		Define(api.ScanMarket, c.scanMarket),
		raw(api.RunBacktest.Route(), c.runBacktest),
		Define(api.GetEvents, c.getEvents),
		cancelOrder(options),
		startStrategy(options),
		Define(api.GetHealth, c.health),
		Define(api.GetAppVersion, appVersion),
		Define(api.AnalyzeStock, studies.Analyse),
		Define(api.GatherMarketData, studies.Technicals),
		Define(api.GatherAllAnalysisData, studies.GatherAll),
	)
	c.addAliases()
	if options.Gateway != nil { // listing the resources calls it, and every task needs its tools
		c.addBacktestResources()
		c.addTaskPrompts()
	}
	return c
}

// addRoutes lists the tools of api.Routes. Each runs its handler here if it has one, or else is forwarded.
func (c *Catalog) addRoutes(handlers ...*Tool) {
	for _, route := range api.Routes {
		i := slices.IndexFunc(handlers, func(tool *Tool) bool { return tool.Name == route.Name })
		switch {
		case !route.IsTool:
		case i >= 0:
			c.Add(handlers[i])
			handlers = slices.Delete(handlers, i, i+1)
		case route.InGateway:
			c.Add(forward(c.options, route))
		default:
			panic("the sidecar has no handler for " + route.Name)
		}
	}
	if len(handlers) > 0 {
		panic(handlers[0].Name + " is not a tool in api.Routes")
	}
}

// Add lists more tools.
func (c *Catalog) Add(tools ...*Tool) {
	c.listed = append(c.listed, tools...)
	for _, tool := range tools {
		c.byName[tool.Name] = tool
	}
}

// All returns every listed tool, whoever may use it.
func (c *Catalog) All() []*Tool { return slices.Clone(c.listed) }

// Tools returns those that the context's caller may use, always in the same order.
func (c *Catalog) Tools(ctx context.Context) []*Tool {
	return slices.DeleteFunc(c.All(), func(tool *Tool) bool { return c.permitTool(ctx, tool) != nil })
}

// Tool finds a tool that the context's caller may use.
func (c *Catalog) Tool(ctx context.Context, name string) (*Tool, error) {
	tool, ok := c.byName[name]
	if !ok {
		return nil, api.Errorf(api.UnknownTool, "Unknown tool: %s", api.Excerpt(name))
	}
	return tool, c.permitTool(ctx, tool)
}

// Call runs a tool and returns its result, a JSON object or an image, which the
// caller must release. Every error is an *api.Error.
func (c *Catalog) Call(ctx context.Context, name string, arguments []byte) (result *memory.Buffer, err error) {
	label := "unknown"
	if tool, ok := c.byName[name]; ok {
		label = tool.Name
	}
	err = c.options.Recorder.Observe(ctx, label, func() error {
		tool, err := c.Tool(ctx, name)
		if charge := api.CallerOf(ctx).Charge; err == nil && charge != nil {
			err = charge()
		}
		if err == nil {
			result, err = tool.run(ctx, arguments)
		}
		return err
	})
	return result, err
}
