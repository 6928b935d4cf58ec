package gateway

import (
	"cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/userdata/journal"
	"github.com/tickside/tickside/gateway/internal/userdata/portfolio"
	"github.com/tickside/tickside/gateway/internal/valuation"
)

func (s *Server) serveJournal() {
	lessons := &journal.Journal{Store: s.store, Now: s.options.Now, FindTrade: s.reviewer.FindTrade}
	handle(s, api.SaveTradeReflection, lessons.Save)
	handle(s, api.DeleteTradeReflection, lessons.Delete)
	handle(s, api.RecallAgentMemories, lessons.Recall)
}

func (s *Server) servePortfolios(prices *marketdata.Market) {
	keeper := &portfolio.Service{Store: cmp.Or(s.options.portfolios, s.store)}
	prices.Portfolio = keeper.Symbols
	handle(s, api.EnumPortfolios, keeper.List)
	handle(s, api.GetPortfolioSymbols, keeper.Get)
	handle(s, api.AddSymbolsToPortfolio, keeper.Add)
	handle(s, api.RemoveSymbolsFromPortfolio, keeper.Remove)
	valuer := &valuation.Service{Market: prices, Desk: s.desk, Rows: keeper.Rows}
	handle(s, api.AnalyzePortfolio, valuer.AnalyzePortfolio)
}
