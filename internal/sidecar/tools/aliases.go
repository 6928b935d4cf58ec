package tools

import (
	"context"
	"maps"

	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/tools/compat"
)

// addAliases makes other products' tool names and arguments callable. They are not listed.
func (c *Catalog) addAliases() {
	own := maps.Clone(c.byName)
	for _, alias := range compat.ToolAliases {
		tool := *own[alias.Target.Name]
		tool.run = func(ctx context.Context, body []byte) (*memory.Buffer, error) {
			target, arguments, err := alias.Translate(ctx, c.options.Gateway, body)
			if err == nil {
				err = c.permitTool(ctx, own[target])
			}
			if err != nil {
				return nil, err
			}
			return own[target].run(ctx, arguments)
		}
		c.byName[alias.Name] = &tool
	}
}
