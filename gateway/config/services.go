package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/binance"
	"github.com/tickside/tickside/gateway/internal/marketdata/indstocks"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/marketdata/yahoo"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// feeds makes each feed's settings. Register one as "name": feedOf(pkg.New).
var feeds = map[string]func() *Service[remote.Source]{
	"indstocks": feedOf(indstocks.New),
	"binance":   feedOf(binance.New),
	"yahoo":     feedOf(yahoo.New),
}

// Service is an outside service, with its settings from the file.
type Service[Opened any] struct {
	// Settings points to the service's own struct; see fieldsOf for its tags.
	Settings any
	// Open fills in defaults and checks the settings. It makes no connection.
	Open func(upstream.Env) (Opened, error)
}

// Broker is the Driver of an account at a real broker.
type Broker = Service[broker.Broker]

// Feed is a source of prices that is not an account.
type Feed struct {
	Name string
	*Service[remote.Source]
}

// brokerOf is a driver's entry in drivers. Its errors are shown, so they must not quote a setting.
func brokerOf[Settings any, Opened broker.Broker](open func(Settings, upstream.Env) (Opened, error)) func() Driver {
	return func() Driver {
		own := new(Settings)
		return &Broker{own, func(env upstream.Env) (broker.Broker, error) { return open(*own, env) }}
	}
}

func feedOf[Settings any, Opened remote.Source](
	open func(Settings, upstream.Env) (Opened, error),
) func() *Service[remote.Source] {
	return func() *Service[remote.Source] {
		own := new(Settings)
		return &Service[remote.Source]{own, func(env upstream.Env) (remote.Source, error) { return open(*own, env) }}
	}
}

func (s *Service[Opened]) settings() settings {
	known := settings{}
	for _, field := range fieldsOf(s.Settings) {
		known[field.key] = readInto(field.value)
	}
	return known
}

func (s *Service[Opened]) problem(Policy) string {
	for _, field := range fieldsOf(s.Settings) {
		if field.required && field.value.IsZero() {
			return "needs " + field.key
		}
	}
	return ""
}

func (c *Config) hasFeed(name string) bool {
	return slices.ContainsFunc(c.Feeds, func(f Feed) bool { return f.Name == name })
}

// readFeed reads a name alone, or a mapping with a name and that feed's settings.
func (c *Config) readFeed(v value) error {
	var name string
	readName := scalar(&name, "one of: "+names(feeds), func(name string) (string, bool) {
		return name, feeds[name] != nil
	})
	err := readName(v)
	if v.isMapping() {
		err = v.readFirst("name", readName)
	}
	switch {
	case err != nil:
		return err
	case name == "":
		return v.fail("needs a name, one of: %s", names(feeds))
	case c.hasFeed(name):
		return v.fail("repeats the feed %s", name)
	}
	service := feeds[name]()
	if known := service.settings(); v.isMapping() {
		known["name"] = readName
		if err := known.read(v); err != nil {
			return err
		}
	}
	if problem := service.problem(Policy{}); problem != "" {
		return v.fail("%s", problem)
	}
	c.Feeds = append(c.Feeds, Feed{name, service})
	return nil
}

// AddFeeds appends the named feeds that the file does not have, with their defaults.
func (c *Config) AddFeeds(list []string) error {
	for _, name := range list {
		name = strings.ToLower(strings.TrimSpace(name))
		if name == "" || c.hasFeed(name) {
			continue
		}
		if feeds[name] == nil {
			return fmt.Errorf("there is no feed %q; the feeds are %s", name, names(feeds))
		}
		service := feeds[name]()
		if problem := service.problem(Policy{}); problem != "" {
			return fmt.Errorf("%s %s, so put it under feeds: in the --config file", name, problem)
		}
		c.Feeds = append(c.Feeds, Feed{name, service})
	}
	return nil
}
