package mcp

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// "Modern" revisions have no handshake: each request names its version.
const (
	modernVersion    = "2026-07-28"
	newestLegacy     = "2025-11-25"
	lastWithBatches  = "2025-03-26"
	versionHeaderKey = "Mcp-Protocol-Version"
)

var (
	legacyVersions    = []string{newestLegacy, "2025-06-18", lastWithBatches, "2024-11-05"}
	supportedVersions = append([]string{modernVersion}, legacyVersions...)
)

func unsupportedVersion(requested string) *rpcError {
	fault := badRequest(codeUnsupportedVersion, "Unsupported protocol version")
	fault.Data = &errorData{Supported: supportedVersions, Requested: api.Excerpt(requested)}
	return fault
}

var errNoBatches = badRequest(
	codeInvalidRequest,
	"Invalid request: revisions after "+lastWithBatches+" have no batches",
)

// checkBatch checks a batch against the version that its header states.
func checkBatch(stated string) *rpcError {
	switch {
	case stated != "" && !slices.Contains(supportedVersions, stated):
		return unsupportedVersion(stated)
	case stated > lastWithBatches:
		return errNoBatches
	}
	return nil
}

// checkRevision decides which rules a request follows, and enforces them.
// header is nil on stdio.
func checkRevision(m *message, header http.Header) (modern bool, fault *rpcError) {
	stated := header.Get(versionHeaderKey)
	if !m.params.hasMetaVersion && stated != modernVersion && m.method != "server/discover" {
		// The handshake negotiates, so it may open with a legacy version that we lack.
		negotiates := m.method == "initialize" && stated < modernVersion
		if stated != "" && !negotiates && !slices.Contains(legacyVersions, stated) {
			return false, unsupportedVersion(stated)
		}
		return false, nil
	}
	switch {
	case m.inBatch:
		return true, errNoBatches
	case m.params.metaVersion == "" || !m.params.hasCapabilities:
		return true, badRequest(
			codeInvalidParams,
			"params._meta must hold io.modelcontextprotocol/protocolVersion and "+
				"io.modelcontextprotocol/clientCapabilities",
		)
	case header != nil && stated != m.params.metaVersion:
		return true, headerMismatch("MCP-Protocol-Version", "the protocol version in params._meta")
	case !slices.Contains(supportedVersions, m.params.metaVersion):
		return true, unsupportedVersion(m.params.metaVersion)
	case header == nil:
		return true, nil
	}
	return true, checkMirrorHeaders(m, header)
}

// checkMirrorHeaders makes sure that a proxy which routes on headers saw the same call as we do.
func checkMirrorHeaders(m *message, header http.Header) *rpcError {
	if header.Get("Mcp-Method") != m.method {
		return headerMismatch("Mcp-Method", "method")
	}
	name := header.Get("Mcp-Name")
	if encoded, ok := strings.CutPrefix(name, "=?base64?"); ok && strings.HasSuffix(encoded, "?=") {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
		if err != nil {
			return badRequest(codeHeaderMismatch, "Header mismatch: Mcp-Name is not valid base64")
		}
		name = string(decoded)
	}
	switch {
	case (m.method == "tools/call" || m.method == "prompts/get") && name != m.params.name:
		return headerMismatch("Mcp-Name", "params.name")
	case m.method == "resources/read" && name != m.params.uri:
		return headerMismatch("Mcp-Name", "params.uri")
	}
	return nil
}

func headerMismatch(header, mirrored string) *rpcError {
	return badRequest(codeHeaderMismatch, "Header mismatch: the "+header+" header must equal "+mirrored)
}
