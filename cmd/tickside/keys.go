package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Create a key and print it. Only its hash is kept."`
	List   listKeysCommand  `cmd:"" help:"List the keys' names and scopes."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key. Running servers refuse it from their next request."`
}

type createKeyCommand struct {
	Name   string   `arg:"" help:"Who or what the key is for. It appears in logs."`
	Scopes []string `placeholder:"A,B" default:"MarketData,AccountsRead,PortfoliosRead" env:"-" help:"Any of ${scopes} (default: the first three, which only read)."`
}

func (c *createKeyCommand) Run(common *commonFlags) error {
	scopes := []api.Scope{}
	for _, name := range c.Scopes {
		scope, err := api.ParseScope(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	if slices.Contains(scopes, api.Operator) {
		if err := promptToConfirm("An Operator key can approve real orders and lift a halt. Create it?"); err != nil {
			return err
		}
	}
	file := common.keyFile()
	secret, err := file.Create(c.Name, scopes)
	if err != nil {
		return err
	}
	fmt.Fprintf(
		stderr,
		"Created %s (%s) in %s. The key is shown only now, and HTTP callers need one from here on.\n",
		c.Name,
		api.JoinScopes(scopes),
		file.Path,
	)
	_, err = fmt.Fprintln(stdout, secret)
	return err
}

type listKeysCommand struct{}

func (listKeysCommand) Run(common *commonFlags) error {
	keys, err := common.keyFile().Read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(keys) == 0 {
		fmt.Fprintln(stderr, "There are no keys; tickside keys create NAME makes one.")
		return nil
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "name\tcreated\tscopes")
	for _, key := range keys {
		fmt.Fprintf(table, "%s\t%s\t%s\n", key.Name, key.Created.Format(time.RFC3339), api.JoinScopes(key.Scopes))
	}
	return table.Flush()
}

type revokeKeyCommand struct {
	Name string `arg:"" help:"The key's name."`
}

func (c *revokeKeyCommand) Run(common *commonFlags) error {
	if err := common.keyFile().Revoke(c.Name); err != nil {
		return err
	}
	fmt.Fprintln(stderr, "Revoked", c.Name+".")
	return nil
}

func (f *commonFlags) keyFile() access.KeyFile { return access.FindKeyFile(f.Keys) }
