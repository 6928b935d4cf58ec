package main

import (
	"cmp"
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
	Create createKeyCommand `cmd:"" help:"Create a key and print it. Only its hash is stored."`
	List   listKeysCommand  `cmd:"" help:"List the keys' names and scopes."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key. Running servers reject it immediately."`
}

type createKeyCommand struct {
	Name   string   `arg:"" help:"Who or what the key is for. It appears in logs."`
	Scopes []string `placeholder:"A,B" default:"MarketData,AccountsRead,PortfoliosRead" env:"-" help:"Any of ${scopes} (default: the first three, which are read-only)."`

	Subject     *string `placeholder:"SUB" env:"-" help:"Grant the scopes to the OAuth user with this sub claim, instead of creating a secret."`
	OAuthIssuer string  `name:"oauth-issuer" placeholder:"URL" help:"The subject's provider (default: that of the first server to read the key)."`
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
	if c.Subject != nil {
		return c.createForSubject(common.keyFile(), scopes)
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

func (c *createKeyCommand) createForSubject(file access.KeyFile, scopes []api.Scope) error {
	if err := file.CreateForSubject(c.Name, c.OAuthIssuer, *c.Subject, scopes); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Created %s (%s) in %s, for %s at %s. It has no secret, and HTTP callers need a key or a "+
		"token from here on.\n", c.Name, api.JoinScopes(scopes), file.Path, *c.Subject, cmp.Or(c.OAuthIssuer, unbound))
	return nil
}

// unbound stands for the issuer of a subject that has none yet.
const unbound = "the first --oauth-issuer to be served"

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
	// A row with no subject ends the table's columns, so those rows go last.
	slices.SortStableFunc(keys, func(a, b access.Key) int { return cmp.Compare(len(a.SHA256), len(b.SHA256)) })
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	heading := "name\tcreated\tscopes"
	if slices.ContainsFunc(keys, func(key access.Key) bool { return key.Subject != "" }) {
		heading += "\tsubject\tissuer"
	}
	fmt.Fprintln(table, heading)
	for _, key := range keys {
		fmt.Fprintf(table, "%s\t%s\t%s", key.Name, key.Created.Format(time.RFC3339), api.JoinScopes(key.Scopes))
		if key.Subject != "" {
			fmt.Fprintf(table, "\t%s\t%s", key.Subject, cmp.Or(key.Issuer, unbound))
		}
		fmt.Fprintln(table)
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
