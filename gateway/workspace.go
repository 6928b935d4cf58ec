package gateway

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/userdata/workspace"
)

// serveWorkspace also has the market follow the source priorities.
func (s *Server) serveWorkspace(prices *marketdata.Market) {
	keeper := &workspace.Service{Store: s.store, Feeds: s.options.Feeds}
	prices.Feeds = s.options.Feeds.Ranked(keeper.Priorities)
	handle(s, api.GetWorkspace, keeper.Get)
	handle(s, api.GetLinkedSymbol, keeper.GetLink)
	handle(s, api.GetLinkedSymbolColors, keeper.ListLinks)
	handle(s, api.SetLinkedSymbol, keeper.SetLink)
	handle(s, api.GetLayout, keeper.GetLayout)
	handle(s, api.SetLayout, keeper.SetLayout)
	handle(s, api.SaveLayout, keeper.SaveLayout)
	handle(s, api.LoadLayout, keeper.LoadLayout)
	handle(s, api.GetLayoutCommands, keeper.GetCommands)
	handle(s, api.SetLayoutCommands, keeper.SetCommands)
	handle(s, api.UpdateCharts, keeper.UpdateCharts)
	handle(s, api.DrawOnChart, keeper.Draw)
}
