package tools

import (
	"context"
	"reflect"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/tools/compat"
)

func (c *Catalog) runBacktest(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
	request, err := jsonbind.Decode[api.BacktestRequest](arguments, compat.ArgumentAliases(api.RunBacktest.Name))
	if err != nil {
		return nil, err
	}
	if request.AccountKey != "" {
		if err := c.options.permit(ctx, "testing with an account's terms", api.AccountsRead); err != nil {
			return nil, err
		}
	}
	tester := &backtests.Runner{
		Gateway: c.options.Gateway, Budget: c.options.Budget, Configs: c.options.Configs,
		PermitPortfolios: c.options.permitReads,
	}
	result, err := tester.Answer(ctx, request)
	if err != nil {
		return nil, err
	}
	result.Bytes = warnOfCut(ctx, reflect.TypeFor[api.BacktestResult](), result.Bytes, request)
	return result, nil
}

func (c *Catalog) addBacktestResources() {
	c.AddResources(ResourceFamily{
		Name: "configs", Description: "Backtest configs, which run_backtest takes by name.",
		Prefix: api.ConfigsURI + "/", Variable: "name", MIMEType: "application/yaml", Scope: api.MarketData,
		List: c.listConfigs, Read: c.readConfig,
	})
	c.AddResources(ResourceFamily{
		Name: "results", Description: "Reports of recent backtests, newest first, by the id that run_backtest gave.",
		Prefix: api.ResultsURI + "/", Variable: "id", MIMEType: "application/json", Scope: api.MarketData,
		List: c.listReports, Read: c.readReport,
	})
}

func (c *Catalog) listConfigs(context.Context) (names []string, err error) {
	entries, err := c.options.Configs.List()
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, err
}

func (c *Catalog) readConfig(_ context.Context, name string) (string, error) {
	entry, err := c.options.Configs.Find(name)
	if err != nil {
		return "", err
	}
	text, err := c.options.Configs.Read(entry)
	return string(text), err
}

func (c *Catalog) listReports(ctx context.Context) (ids []string, err error) {
	kept, err := client.Call(ctx, c.options.Gateway, api.GetReports, &api.ReportsRequest{})
	if err != nil {
		return nil, err
	}
	for _, report := range kept.Reports {
		ids = append(ids, report.ID)
	}
	return ids, nil
}

func (c *Catalog) readReport(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", api.Errorf(api.NotFound, "the URI has no id; %s lists them", api.ResultsURI)
	}
	kept, err := client.Call(ctx, c.options.Gateway, api.GetReports, &api.ReportsRequest{ID: id})
	if err != nil {
		return "", err
	}
	if len(kept.Reports) != 1 {
		return "", api.Errorf(api.BadData, "the gateway was asked for one report, and gave %d", len(kept.Reports))
	}
	return kept.Reports[0].Text, nil
}
