// Package config reads the gateway's config file: accounts, feeds, limits and instruments.
package config

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/notify"
	"github.com/tickside/tickside/gateway/internal/research/llm"
)

// Config is the contents of the file, with defaults filled in.
type Config struct {
	// Path is the file's, and ReadAt when it was read. Absent is set if no file was named.
	Path   string
	ReadAt time.Time
	Absent bool
	// Accounts has at least one.
	Accounts []Account
	// Feeds are tried in this order, after bar files and brokers.
	Feeds []Feed
	// Instruments are by symbol, in capitals.
	Instruments map[string]marketdata.Override
	Research    Research
	// LLM is nil unless the file sets up a language model.
	LLM *llm.Settings
	// Notify are the receivers of events.
	Notify []*notify.Receiver
}

// Account is one account to trade.
type Account struct {
	Key        string
	DriverName string
	Driver     Driver
	Policy     Policy
}

// Load reads a file, with ${NAME} taken from the environment. No path gives the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		config, err := Parse("{}", nil)
		config.Absent = true
		return config, err
	}
	readAt := time.Now()
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := Parse(string(contents), os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	config.Path, config.ReadAt = path, readAt
	return config, nil
}

// Parse reads a file's contents. Its errors give a line, and never quote a value.
func Parse(text string, getenv func(name string) string) (*Config, error) {
	root, err := parseYAML(text, getenv)
	if err != nil {
		return nil, err
	}
	if root.empty() { // a failed save or mount must not lift the limits
		return nil, root.fail("has no settings; if you mean the defaults, write {} in it or name no file")
	}
	config, shared := &Config{}, DefaultPolicy()
	var accounts value
	readFeeds := func(v value) error {
		if v.empty() {
			return nil
		}
		return v.eachItem(config.readFeed)
	}
	err = settings{
		"accounts": later(&accounts), "feeds": readFeeds, "limits": limitSettings(&shared.Limits).read,
		"instruments": config.readInstruments, "llm": config.readLLM, "research": config.Research.read,
		"notify": config.readNotify,
	}.read(root)
	if err == nil && !accounts.empty() {
		err = accounts.eachItem(func(item value) error { return config.readAccount(item, shared) })
	}
	if err != nil {
		return nil, err
	}
	if len(config.Accounts) == 0 {
		config.Accounts = []Account{
			{Key: "paper", DriverName: PaperDriver, Driver: drivers[PaperDriver](), Policy: shared},
		}
	}
	return config, nil
}

var keyForm = regexp.MustCompile(`^[A-Za-z0-9][\w.:@-]{0,63}$`)

func (c *Config) readAccount(v value, shared Policy) error {
	account := Account{Policy: shared}
	readDriver := scalar(&account.DriverName, "one of: "+names(drivers), func(name string) (string, bool) {
		return name, drivers[name] != nil
	})
	if err := v.readFirst("driver", readDriver); err != nil {
		return err
	}
	if account.DriverName == "" {
		return v.fail("needs a driver, one of: %s", names(drivers))
	}
	account.Driver = drivers[account.DriverName]()
	known := settings{
		"driver": readDriver, "key": matching(&account.Key, "up to 64 letters, digits and _ . : @ -", keyForm),
	}
	maps.Copy(known, account.Policy.settings())
	maps.Copy(known, account.Driver.settings())
	if err := known.read(v); err != nil {
		return err
	}
	twin := slices.IndexFunc(c.Accounts, func(other Account) bool { return strings.EqualFold(other.Key, account.Key) })
	switch problem := account.Driver.problem(account.Policy); {
	case account.Key == "":
		return v.fail("needs a key, the name that callers give as accountKey")
	case twin >= 0:
		return v.fail("has the same key as accounts[%d]", twin)
	case problem != "":
		return v.fail("%s", problem)
	}
	c.Accounts = append(c.Accounts, account)
	return nil
}
