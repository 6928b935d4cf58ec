// Package tools is the catalog of operations, resources and prompts. Every
// surface calls through it: authorise, decode, validate, run, encode.
package tools

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
)

// Options configure a Catalog.
type Options struct {
	Gateway  *client.Client
	Recorder *telemetry.Recorder
	// Budget pays for work and replies.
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
}

// New returns the catalog of every tool.
func New(options Options) *Catalog {
	c := &Catalog{options: options, byName: map[string]*Tool{}}
	computer := &compute.Service{
		MaxBars: options.MaxBars, MinBars: options.MinBars, Budget: options.Budget,
		Authorize: func(ctx context.Context) error { return c.permit(ctx, "compute by symbol", api.MarketData) },
		Fetch: func(ctx context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
			return client.Call(ctx, options.Gateway, api.GetClosedBars, request)
		},
		History: func(ctx context.Context, request *api.HistoryRequest) (*api.History, error) {
			return client.Call(ctx, options.Gateway, api.GetHistory, request)
		},
	}
	c.Add(
		raw(api.Compute, computer.Run),
		Define(api.ListIndicators, c.listIndicators),
		Define(api.GetMetadata, metadata),
		forward(options, api.GetQuote),
		forward(options, api.GetHistory),
		forward(options, api.EnumSymbols),
		forward(options, api.GetInstrument),
		forward(options, api.GatherNewsData),
		forward(options, api.GatherFundamentalsData),
		forward(options, api.GatherSocialData),
		forward(options, api.GetOptionChain),
		forward(options, api.SuggestOptionTrade),
		raw(api.RenderChart, c.renderChart(computer)),
		Define(api.ScanMarket, c.scanMarket),
		raw(api.RunBacktest, c.runBacktest),
		forward(options, api.EnumTradingAccounts),
		forward(options, api.GetSystemStatus),
		forward(options, api.StartTradingAccount),
		forward(options, api.StopTradingAccount),
		forward(options, api.GetAccountBalances),
		forward(options, api.GetPositions),
		forward(options, api.GetHoldings),
		forward(options, api.GetOrders),
		forward(options, api.ListGTTOrders),
		forward(options, api.GetTransactions),
		forward(options, api.CheckSafety),
		forward(options, api.PlaceOrder),
		forward(options, api.ModifyOrder),
		cancelOrder(options),
		forward(options, api.ModifyPosition),
		forward(options, api.ClosePosition),
		forward(options, api.PlaceGTTOrder),
		forward(options, api.SetupSwingTrade),
		forward(options, api.HaltTrading),
		forward(options, api.EnumPortfolios),
		forward(options, api.GetPortfolioSymbols),
		forward(options, api.AddSymbolsToPortfolio),
		forward(options, api.RemoveSymbolsFromPortfolio),
		forward(options, api.RecallAgentMemories),
		forward(options, api.SaveTradeReflection),
		forward(options, api.GetWorkspace),
		forward(options, api.GetLinkedSymbol),
		forward(options, api.GetLinkedSymbolColors),
		forward(options, api.SetLinkedSymbol),
		forward(options, api.GetLayout),
		forward(options, api.SetLayout),
		forward(options, api.SaveLayout),
		forward(options, api.LoadLayout),
		forward(options, api.GetLayoutCommands),
		forward(options, api.SetLayoutCommands),
		forward(options, api.UpdateCharts),
		forward(options, api.DrawOnChart),
		forward(options, api.ApproveOrder),
		forward(options, api.RejectOrder),
		forward(options, api.SettleOrder),
		forward(options, api.ResumeTrading),
		forward(options, api.GetAuditLog),
		Define(api.GetHealth, c.health),
		Define(api.GetAppVersion, appVersion),
	)
	c.addAnalysis(computer)
	c.addAliases()
	if options.Gateway != nil { // even listing them calls it
		c.addBacktestResources()
	}
	return c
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
