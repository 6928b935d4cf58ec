package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/render"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

type callCommand struct {
	Tool      string `arg:"" help:"The tool's name, such as get_quote."`
	Arguments string `arg:"" optional:"" name:"json" help:"Its arguments as a JSON object, or - to read them from standard input."`
	JSON      bool   `xor:"format" help:"Print JSON instead of tables."`
	CSV       bool   `xor:"format" env:"-" help:"Print the result's main table as CSV."`
	Format    string `enum:"text,json,markdown,csv" default:"text" env:"-" help:"text, json, markdown or csv."`
	Out       string `placeholder:"FILE" env:"-" help:"Write an image, such as render_chart's, to this file."`
	sidecarFlags
}

func (c *callCommand) Run(ctx context.Context, common *commonFlags) error {
	arguments := []byte(c.Arguments)
	if c.Arguments == "-" {
		var err error
		arguments, err = io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
	}
	conn, err := c.connect(common, true)
	if err != nil {
		return err
	}
	defer conn.close()
	options := c.catalogOptions(ctx, common, conn, common.timeout())
	options.BeforeWrite = func(ctx context.Context, operation api.Spec, input any) error {
		if err := confirmOperator(ctx, conn.Client, operation, input, promptToConfirm); err != nil {
			return err
		}
		signal.Ignore(
			os.Interrupt,
			syscall.SIGTERM,
		) // the write is bounded by its time-out, and its outcome must be told
		return nil
	}
	catalog := tools.New(options)
	caller := api.Caller{Scopes: api.AgentScopes, Surface: api.CLI, RequestID: telemetry.RequestID("")}
	if conn.embedded != nil { // whoever can write the state directory is in charge of it
		caller.Scopes = api.AllScopes
	}
	caller.WantsCSV = c.wantsCSV()
	ctx = api.WithCaller(ctx, caller)
	tool, err := catalog.Tool(ctx, c.Tool)
	if err == nil { // the call reports a refusal
		if err := c.checkOut(tool.Spec); err != nil {
			return err
		}
	}
	result, err := catalog.Call(ctx, c.Tool, arguments)
	if err != nil {
		return c.explain(ctx, catalog, api.AsError(err))
	}
	defer result.Release()
	if result.ImageType != "" {
		return c.writeImage(result)
	}
	if c.wantsCSV() {
		return printCSV(result.Bytes, tool.OutputSchema())
	}
	if c.Format == "markdown" {
		return printTables(render.Markdown(result.Bytes))
	}
	return printResult(result.Bytes, c.JSON || c.Format == "json")
}

// checkOut refuses, before the tool runs, a result that would have nowhere to go.
func (c *callCommand) checkOut(tool api.Spec) error {
	switch {
	case tool.ImageType != "" && c.wantsCSV():
		return fmt.Errorf("%s gives an image, not a table; use --out chart.png in place of --csv", tool.Name)
	case tool.ImageType == "" && c.Out != "":
		return fmt.Errorf("--out is for images, and %s gives none; redirect standard output instead", tool.Name)
	case tool.ImageType != "" && c.Out == "" && term.IsTerminal(int(os.Stdout.Fd())):
		return fmt.Errorf(
			"%s gives an image, which a terminal cannot show; add --out chart.png, or redirect standard output",
			tool.Name,
		)
	}
	return nil
}

// writeImage puts the caption on standard error, so that standard output is only ever the image.
func (c *callCommand) writeImage(image *memory.Buffer) (err error) {
	if c.Out == "" {
		_, err = os.Stdout.Write(image.Bytes)
	} else {
		err = os.WriteFile(c.Out, image.Bytes, 0o666)
	}
	if err == nil {
		_, err = fmt.Fprintln(stderr, image.Caption)
	}
	return err
}

// explain also gives scripts the failure as JSON, on standard output.
func (c *callCommand) explain(ctx context.Context, catalog *tools.Catalog, failure *api.Error) error {
	if failure.Code == api.UnknownTool {
		var names []string
		for _, tool := range catalog.Tools(ctx) {
			names = append(names, tool.Name)
		}
		failure = api.Errorf(failure.Code, "%s; the tools are %s", failure.Message, strings.Join(names, ", "))
	}
	err := fmt.Errorf("%s: %s", failure.Code, failure.InFull())
	if c.JSON || c.Format == "json" {
		return errors.Join(err, json.NewEncoder(stdout).Encode(failure))
	}
	return err
}

func printResult(result []byte, asJSON bool) error {
	if !asJSON {
		return printTables(render.Text(result))
	}
	_, err := stdout.Write(append(result, '\n'))
	return err
}

func (c *callCommand) wantsCSV() bool { return c.CSV || c.Format == "csv" }

// printCSV keeps standard output for the table.
func printCSV(result []byte, schema *jsonbind.Schema) error {
	table, err := render.NewCSV(result, schema)
	if err != nil {
		return err
	}
	err = table.Write(os.Stdout) // the cells are already escaped
	for _, warning := range table.Warnings {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	if table.NextCursor != "" {
		fmt.Fprintln(stderr, "nextCursor:", table.NextCursor)
	}
	if table.Cursor != "" {
		fmt.Fprintln(stderr, "cursor:", table.Cursor)
	}
	return err
}

func printTables(tables string, err error) error {
	if err == nil {
		_, err = io.WriteString(stdout, tables)
	}
	return err
}
