package api

import (
	"reflect"
	"slices"
)

// Route is an operation with its models as values, so that operations can share a table, and the roles that serve it.
type Route struct {
	Spec
	Input, Output reflect.Type
	// IsTool is set if the sidecar offers it to callers, and InGateway if the gateway runs it.
	IsTool, InGateway bool
}

// Route describes the operation, as yet in neither role.
func (o Operation[In, Out]) Route() Route {
	return Route{Spec: o.Spec, Input: reflect.TypeFor[In](), Output: reflect.TypeFor[Out]()}
}

// Routes is the one routing table. The sidecar lists its tools in this order, and forwards those that the
// gateway runs. A role that lacks the handler of one of its routes does not start.
// GetStatus is apart: like /health, it is polled and is not recorded as a call.
var Routes = slices.Concat(
	inSidecar(Compute, ListIndicators, GetMetadata),
	forwarded(GetQuote, GetHistory, EnumSymbols, GetInstrument),
	forwarded(GatherNewsData, GatherFundamentalsData, GatherSocialData),
	forwarded(GetOptionChain, SuggestOptionTrade),
	inSidecar(RenderChart, ScanMarket, RunBacktest),
	forwarded(EnumTradingAccounts, GetSystemStatus, StartTradingAccount, StopTradingAccount),
	forwarded(GetAccountBalances, GetPositions, GetHoldings, GetOrders, ListGTTOrders, GetTransactions),
	forwarded(GetPerformance, GetEvents),
	forwarded(CheckSafety, CheckChange, PlaceOrder, ModifyOrder, CancelOrder, ModifyPosition, ClosePosition),
	forwarded(PlaceGTTOrder, SetupSwingTrade, Flatten, HaltTrading),
	forwarded(GetStrategies, StartStrategy, StopStrategy),
	forwarded(EnumPortfolios, GetPortfolioSymbols, AddSymbolsToPortfolio, RemoveSymbolsFromPortfolio),
	forwarded(AnalyzePortfolio),
	forwarded(GetAlerts, SetAlert, DeleteAlert),
	forwarded(RecallAgentMemories, SaveTradeReflection, DeleteTradeReflection),
	forwarded(GetWorkspace, GetLinkedSymbol, GetLinkedSymbolColors, SetLinkedSymbol),
	forwarded(GetLayout, SetLayout, SaveLayout, LoadLayout, GetLayoutCommands, SetLayoutCommands),
	forwarded(UpdateCharts, DrawOnChart),
	forwarded(ApproveOrder, RejectOrder, SettleOrder, ResumeTrading, GetAuditLog),
	inSidecar(GetHealth, GetAppVersion, AnalyzeStock, GatherMarketData, GatherAllAnalysisData),
	gatewayOnly(GetClosedBars, GetManyClosedBars, SaveReport, GetReports, Diagnose, FindOrder),
	gatewayOnly(GetAccountTerms, GetDebateTerms, RunDebate),
)

type routable interface{ Route() Route }

func inSidecar(operations ...routable) []Route   { return routes(operations, true, false) }
func forwarded(operations ...routable) []Route   { return routes(operations, true, true) }
func gatewayOnly(operations ...routable) []Route { return routes(operations, false, true) }

func routes(operations []routable, isTool, inGateway bool) []Route {
	list := make([]Route, len(operations))
	for i, operation := range operations {
		list[i] = operation.Route()
		list[i].IsTool, list[i].InGateway = isTool, inGateway
	}
	return list
}
