package gateway

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/runner"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// Replayed is what a replay did.
type Replayed = runner.Replayed

// Throwaway is a gateway with another's feeds and a new copy of one of its paper accounts, in a temporary folder.
type Throwaway struct {
	*Server
	AccountKey string
	Client     *client.Client
}

// NewThrowaway copies the paper account of that key. With no key, it is the config's first, or else the default one.
func (s *Server) NewThrowaway(accountKey string, timeout time.Duration) (*Throwaway, error) {
	defaults, err := config.Load("")
	if err != nil {
		return nil, err
	}
	accounts := s.options.Config.Accounts
	if accountKey == "" {
		accounts = slices.Concat(accounts, defaults.Accounts)
	}
	i := slices.IndexFunc(accounts, func(account config.Account) bool {
		return account.DriverName == config.PaperDriver && (accountKey == "" || account.Key == accountKey)
	})
	if i < 0 {
		return nil, api.Errorf(api.NotFound, "the config has no paper account %q", accountKey)
	}
	options := s.options
	options.Config = config.Config{Accounts: accounts[i : i+1], Instruments: options.Config.Instruments}
	options.Recorder, options.RecordDir = telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug), ""
	options.portfolios, options.Token = s.store, client.NewToken()
	options.StateDir, err = os.MkdirTemp("", "tickside-replay-")
	if err != nil {
		return nil, err
	}
	server, err := New(options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(options.StateDir))
	}
	copied := &Throwaway{Server: server, AccountKey: accounts[i].Key}
	copied.Client, err = client.NewClient(client.Options{
		Handler: server, Timeout: timeout, Token: func() (string, error) { return options.Token, nil },
	})
	if err != nil {
		return nil, errors.Join(err, copied.Remove())
	}
	return copied, nil
}

// Remove stops the gateway, and deletes its folder.
func (t *Throwaway) Remove() error {
	t.Stop()
	return os.RemoveAll(t.options.StateDir)
}

// Replay trades a backtest's history through a run, in a copy of the account. The backtest must have had its terms.
// rules are those of its report, which for a sweep are the leader's.
func (t *Throwaway) Replay(
	ctx context.Context, data api.BacktestData, rules api.Strategy, input backtest.Input,
	progress func(done, total int),
) (*Replayed, error) {
	spec := api.BacktestSpec{Data: data, Strategy: rules}
	file := t.options.Config
	replay := runner.Replay{
		Spec: spec, Input: input, Rules: file.Rules(file.Accounts[0]), OpenPaper: t.newPaper, Market: t.reviewer.Market,
		Progress: progress,
	}
	return replay.Run(ctx)
}
