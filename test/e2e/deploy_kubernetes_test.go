package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// manifest returns the object of that kind in a file of deploy/kubernetes.
func manifest(t testing.TB, file, kind string) any {
	t.Helper()
	for document := range strings.SplitSeq(repositoryFile(t, "deploy/kubernetes/"+file), "\n---") {
		// By way of JSON, so that numbers have one type.
		if value := decode(t, asJSON(t, decodeYAML[object](t, document))); dig(value, "kind") == kind {
			return value
		}
	}
	t.Fatalf("%s has no %s", file, kind)
	return nil
}

func workloads(t testing.TB) (sidecar, gateway any) {
	t.Helper()
	return manifest(t, "sidecar.yaml", "Deployment"), manifest(t, "gateway.yaml", "StatefulSet")
}

func manifestHas(t testing.TB, value any, path string, want any) {
	t.Helper()
	if got := asJSON(t, dig(value, path)); got != asJSON(t, want) {
		t.Errorf("%s is %s, want %s", path, got, asJSON(t, want))
	}
}

// publishSecret writes a Secret's one file as the kubelet does: behind a link to a folder, which it swaps.
func publishSecret(t testing.TB, mount, name, contents string) {
	t.Helper()
	if runtime.GOOS == "windows" { // where links need a privilege
		writeFile(t, mount, name, contents)
		return
	}
	version := t.TempDir()
	_ = os.Symlink(filepath.Join("..data", name), filepath.Join(mount, name)) // there already, after the first time
	for _, err := range []error{
		os.Chmod(writeFile(t, version, name, contents), 0o440),
		os.Symlink(version, filepath.Join(mount, "..data_tmp")),
		os.Rename(filepath.Join(mount, "..data_tmp"), filepath.Join(mount, "..data")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// startPod runs a workload's container with its volumes in those folders, and asks its probes.
func startPod(t testing.TB, workload any, volumes map[string]string, gateway *container) *container {
	t.Helper()
	spec, c := dig(workload, "spec.template.spec.containers.0"), &container{}
	for _, variable := range dig(spec, "env").([]any) {
		c.environment = append(c.environment, dig(variable, "name").(string)+"="+dig(variable, "value").(string))
	}
	for _, mount := range dig(spec, "volumeMounts").([]any) {
		c.replacements = append(c.replacements, dig(mount, "mountPath").(string), volumes[dig(mount, "name").(string)])
	}
	c.up(t, decodeYAML[[]string](t, asJSON(t, dig(spec, "args"))), gateway)
	for _, probe := range []string{"readinessProbe", "livenessProbe"} {
		c.get(t, dig(spec, probe+".httpGet.path").(string), "Host", "10.244.0.7:8000").ok()
	}
	return c
}

func TestKubernetesReplicasFollowTheKeySecret(t *testing.T) {
	t.Parallel()
	volumes := map[string]string{
		"keys": t.TempDir(), "token": t.TempDir(), "state": t.TempDir(),
		"config": filepath.Join(repository, "deploy", "kubernetes"),
	}
	keyFile := filepath.Join(t.TempDir(), "keys.json")
	changeKeys := func(verb, name string) string {
		got := run(t, "", "keys", verb, name, "--keys", keyFile)
		contents, err := os.ReadFile(keyFile)
		if got.exit != 0 || err != nil {
			t.Fatal(got, err)
		}
		publishSecret(t, volumes["keys"], "keys.json", string(contents))
		return strings.TrimSpace(got.stdout)
	}
	publishSecret(t, volumes["token"], "gateway-token", strings.Repeat("5e", 32))
	first := changeKeys("create", "first")

	sidecars, gatewaySet := workloads(t)
	gateway := startPod(t, gatewaySet, volumes, nil)
	replicas := []*container{startPod(t, sidecars, volumes, gateway), startPod(t, sidecars, volumes, gateway)}
	for _, replica := range replicas {
		demoQuoteAnswers(t, replica.server, first, http.StatusOK)
	}
	second := changeKeys("create", "second")
	changeKeys("revoke", "first")
	for _, replica := range replicas {
		demoQuoteAnswers(t, replica.server, second, http.StatusOK)
		demoQuoteAnswers(t, replica.server, first, http.StatusUnauthorized)
	}
}

func TestKubernetesIsHardened(t *testing.T) {
	t.Parallel()
	sidecar, gateway := workloads(t)
	for role, workload := range map[string]any{"sidecar": sidecar, "gateway": gateway} {
		pod, labels := dig(workload, "spec.template.spec"), dig(workload, "spec.template.metadata.labels")
		for path, want := range (object{
			"automountServiceAccountToken": false, "enableServiceLinks": false,
			"securityContext.runAsNonRoot": true, "securityContext.fsGroup": 65532,
			"volumes.0.secret.defaultMode": 0o440,
			"containers.0.securityContext": `{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true}`,
		}) {
			manifestHas(t, pod, path, want)
		}
		service, port := manifest(t, role+".yaml", "Service"), dig(pod, "containers.0.ports.0.containerPort")
		manifestHas(t, service, "spec", object{
			"selector": labels, "ports": []object{{"name": "http", "port": port, "targetPort": "http"}},
		})
		manifestHas(t, pod, "containers.0.args.2", "0.0.0.0:"+asJSON(t, port))
	}
	manifestHas(t, gateway, "spec.replicas", 1)
	manifestHas(t, sidecar, "spec.template.spec.containers.0.env.3", object{
		"name": "TICKSIDE_ENABLE_WRITE", "value": "false",
	})
	manifestHas(t, sidecar, "spec.template.spec.volumes", []object{
		{"name": "keys", "secret": object{"secretName": "keys", "defaultMode": 0o440}},
		{"name": "token", "secret": object{"secretName": "gateway-token", "defaultMode": 0o440}},
	})
	policy := manifest(t, "network.yaml", "NetworkPolicy")
	manifestHas(t, policy, "spec.podSelector.matchLabels", dig(gateway, "spec.template.metadata.labels"))
	manifestHas(t, policy, "spec.ingress.0.from.0", object{
		"podSelector": object{"matchLabels": dig(sidecar, "spec.template.metadata.labels")},
	})
}
