package gateway

import (
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// BarFiles lists the paths of the bar files in a folder.
func BarFiles(dir string) ([]string, error) { return files.Paths(dir) }

func localFeeds(options Options) (*feed.Chain, error) {
	if options.DataDir == "" {
		return feed.NewChain(demo.New(options.Now)), nil
	}
	folder, err := files.New(options.DataDir, options.BarFiles, options.Now)
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	return feed.NewChain(folder, demo.New(options.Now)), nil
}

func (s *Server) env(key string) upstream.Env {
	return upstream.Env{
		Key:       key,
		StateDir:  s.options.StateDir,
		Now:       s.options.Now,
		Store:     s.store,
		Ephemeral: s.options.Ephemeral,
		Recording: s.recording.Track(key),
	}
}

// openBroker also puts the broker's prices in the chain, behind a wrapper that cannot write.
func (s *Server) openBroker(account config.Account, driver *config.Broker) (broker.Broker, error) {
	opened, err := driver.Open(s.env(account.Key))
	if err != nil {
		return nil, fmt.Errorf("account %s: %w", account.Key, err)
	}
	if source, ok := opened.(remote.Source); ok {
		s.addFeed(account.DriverName, driver.Origin(), source)
	}
	if preflighter, ok := opened.(broker.Preflighter); ok {
		s.preflighters[account.Key] = preflighter
	}
	return opened, nil
}

func (s *Server) openFeeds() error {
	for _, wanted := range s.options.Config.Feeds {
		source, err := wanted.Open(s.env(wanted.Name))
		if err != nil {
			return fmt.Errorf("feed %s: %w", wanted.Name, err)
		}
		s.addFeed(wanted.Name, wanted.Origin(), source)
	}
	return nil
}

// addFeed names a driver's second account driver-2, and so on.
func (s *Server) addFeed(driver, origin string, source remote.Source) {
	name, taken := driver, s.options.Feeds.States()
	for n := 2; taken[name] != ""; n++ {
		name = fmt.Sprintf("%s-%d", driver, n)
	}
	added := remote.NewFeed(name, source, s.options.Now)
	if s.options.StateDir != "" {
		added.StoreBars(s.bars, driver+" "+origin)
	}
	s.options.Feeds.InsertBefore("demo", added)
}

func checkRemoteFeed(ctx context.Context, source *remote.Feed) api.Check {
	check := api.Check{Subject: "feed " + source.Name()}
	quote, err := source.Probe(ctx)
	if err != nil {
		check.Detail = api.AsError(err).Message
	} else {
		check.OK, check.Detail = true, describeQuote(quote)
	}
	return check
}
