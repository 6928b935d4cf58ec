package gateway

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
)

// openPaper makes a paper account's broker. It has a copy of the market, with the instruments of its own rules.
func (s *Server) openPaper(key string, rules config.Rules, prices marketdata.Market) broker.Broker {
	prices.Overrides = rules.Instruments
	return s.newPaper(key, rules.Paper, s.store, &prices)
}

func (s *Server) newPaper(key string, driver *config.Paper, db *store.Store, prices paper.Prices) broker.Broker {
	return paper.New(paper.Options{
		Key: key, Cash: driver.Cash, Currency: driver.Currency,
		CommissionPct: driver.CommissionPct, CommissionPerOrder: driver.CommissionPerOrder,
		SlippagePct: driver.SlippagePct,
		Store:       db.At(priority.Entry), Prices: prices, Now: s.options.Now, HoldTriggers: s.options.ReadOnly,
	})
}

func (s *Server) newBroker(account config.Account, prices *marketdata.Market) (broker.Broker, error) {
	switch driver := account.Driver.(type) {
	case *config.Paper:
		return s.openPaper(account.Key, s.options.Config.Rules(account), *prices), nil
	case *config.Broker:
		return s.openBroker(account, driver)
	default:
		return nil, fmt.Errorf("the driver %s of account %s has no broker", account.DriverName, account.Key)
	}
}

// priceSources names the feeds, and the folder of bar files.
func (s *Server) priceSources() []string {
	sources := slices.Sorted(maps.Keys(s.options.Feeds.States()))
	if s.options.DataDir != "" {
		sources = append(sources, s.options.DataDir)
	}
	return sources
}

// join registers with the state directory. Without a config, it uses the instruments stored there.
// A database that cannot be used is reported by the calls that need it, so that the others still work.
func (s *Server) join(prices *marketdata.Market) {
	err := s.desk.Join()
	if err == nil && s.options.Config.Absent {
		prices.Overrides, err = s.desk.StoredInstruments()
	}
	if err != nil {
		slog.Warn("the stored accounts cannot be read", "error", err.Error())
	}
}

// StorePolicies stores the config's limits, for every process on the state directory to enforce from now on.
// An account for which that fails is tried again when it is used.
func (s *Server) StorePolicies(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := s.desk.StorePolicies(ctx); err != nil {
		slog.Warn("part of the config has not been applied", "error", err.Error())
	}
}

// openDesk gives each broker to the desk and keeps none, so that no route can bypass it.
func (s *Server) openDesk(prices *marketdata.Market) error {
	s.store = store.New(s.options.StateDir)
	var accounts []desk.Account
	for _, account := range s.options.Config.Accounts {
		opened, err := s.newBroker(account, prices)
		if err != nil {
			return err
		}
		rules := s.options.Config.Rules(account)
		accounts = append(accounts, desk.Account{
			Key: account.Key, Driver: account.DriverName, Broker: opened,
			Policy: rules.Policy, Paper: rules.Paper, Instruments: rules.Instruments,
		})
		accounts[len(accounts)-1].PollEvery, accounts[len(accounts)-1].SnapshotMaxAge = paceOf(opened)
		s.options.Recorder.Up(
			"tickside_account_up",
			"1 unless the broker's last answer was an outage.",
			map[string]string{"account": account.Key},
			func() api.State { return cmp.Or(s.desk.States()[account.Key], api.Up) },
		)
	}
	file := s.options.Config
	s.desk = desk.New(desk.Options{
		Store: s.store, Accounts: accounts, Now: s.options.Now,
		Ephemeral: s.options.Ephemeral, ReadOnly: s.options.ReadOnly,
		Config:       desk.ConfigFile{Path: file.Path, ReadAt: file.ReadAt, Absent: file.Absent},
		OpenPaper:    func(key string, rules config.Rules) broker.Broker { return s.openPaper(key, rules, *prices) },
		PriceSources: s.priceSources, DailyBars: prices.DailyBars,
	})
	return nil
}

// paceOf says how often a broker is polled, and how old a snapshot of it may answer a read. While the owner
// polls, readers then cost the broker nothing. Paper has no rate limit, so its readers always get the present.
func paceOf(opened broker.Broker) (pollEvery, snapshotMaxAge time.Duration) {
	pollEvery = desk.DefaultPollEvery
	if paced, ok := opened.(interface{ PollEvery() time.Duration }); ok {
		pollEvery = paced.PollEvery()
	}
	if opened.Mode() == api.Paper {
		return pollEvery, 0
	}
	return pollEvery, pollEvery + time.Second
}

func (s *Server) serveDesk() {
	handle(s, api.EnumTradingAccounts, s.desk.EnumTradingAccounts)
	handle(s, api.GetSystemStatus, s.desk.GetSystemStatus)
	handle(s, api.StartTradingAccount, s.desk.StartTradingAccount)
	handle(s, api.StopTradingAccount, s.desk.StopTradingAccount)
	handle(s, api.GetAccountBalances, s.desk.GetAccountBalances)
	handle(s, api.GetPositions, s.desk.GetPositions)
	handle(s, api.GetHoldings, s.desk.GetHoldings)
	handle(s, api.GetOrders, s.desk.GetOrders)
	handle(s, api.ListGTTOrders, s.desk.ListGTTOrders)
	handle(s, api.GetTransactions, s.desk.GetTransactions)
	handle(s, api.GetPerformance, s.reviewer.GetPerformance)
	handle(s, api.GetAccountTerms, s.desk.GetAccountTerms)
	handle(s, api.CheckSafety, s.desk.CheckSafety)
	handle(s, api.CheckChange, s.desk.CheckChange)
	handle(s, api.PlaceOrder, s.desk.PlaceOrder)
	handle(s, api.ModifyOrder, s.desk.ModifyOrder)
	handle(s, api.CancelOrder, s.desk.CancelOrder)
	handle(s, api.ModifyPosition, s.desk.ModifyPosition)
	handle(s, api.ClosePosition, s.desk.ClosePosition)
	handle(s, api.PlaceGTTOrder, s.desk.PlaceGTTOrder)
	handle(s, api.SetupSwingTrade, s.desk.SetupSwingTrade)
	handle(s, api.Flatten, s.desk.Flatten)
	handle(s, api.HaltTrading, s.desk.HaltTrading)
	handle(s, api.FindOrder, s.desk.FindOrder)
	handle(s, api.ApproveOrder, s.desk.ApproveOrder)
	handle(s, api.RejectOrder, s.desk.RejectOrder)
	handle(s, api.SettleOrder, s.desk.SettleOrder)
	handle(s, api.ResumeTrading, s.desk.ResumeTrading)
	handle(s, api.GetAuditLog, s.desk.GetAuditLog)
}

// OpenStore opens the database now, so that a fault in it stops the start and not the first order.
func (s *Server) OpenStore() error { return s.store.Open() }

// Watch has the desk watch orders, stops and triggers, runs strategies, checks alerts, sends notifications and
// maintains the database, until Stop.
func (s *Server) Watch() {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { s.desk.Watch(ctx) })
	group.Go(func() { s.reviewer.KeepUp(ctx) })
	group.Go(func() { s.store.Maintain(ctx) })
	group.Go(func() { s.alerts.Watch(ctx) })
	group.Go(func() { s.runs.Watch(ctx) })
	group.Go(func() { s.notifier.Run(ctx) })
	s.stopWatching = func() {
		cancel()
		group.Wait()
	}
}

// Stop waits for the calls under way, even those whose callers have gone, then
// ends the watching and closes the database.
func (s *Server) Stop() {
	s.serving.Lock()
	s.stopped = true
	s.serving.Unlock()
	if s.stopWatching != nil {
		s.stopWatching()
	}
	if err := s.store.Close(); err != nil {
		slog.Error("the database did not close", "error", err.Error())
	}
}
