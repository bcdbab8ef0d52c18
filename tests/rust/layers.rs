//! Holds the core to its structure, by reading its source. `docs/architecture.md` gives the reasons.
#![cfg(not(target_arch = "wasm32"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{
    Ident, ImplItemFn, ItemFn, ItemImpl, ItemMod, ItemStruct, ItemUse, Signature, Type,
    TypeReference, UseTree, Visibility,
};

/// Each layer may import those in earlier rows, and none in its own.
const LAYERS: &[&[&str]] = &[
    &["content"],
    &["stream"],
    &["protocol"],
    &["env", "rows"],
    &["model"],
    &["reply", "thread"],
    &["turn", "tools", "sync", "journal"],
    &["view"],
    &["owner"],
    &["session"],
    &["client"],
    &["browser"],
];

const MOST_FILES_FOR_A_TYPE: usize = 5;

/// All that these layers define is plain data.
const DATA_LAYERS: &[&str] = &["content", "stream", "protocol", "rows"];

/// Other layers may read these, and are never lent one to change.
const READ_ONLY: &[&str] = &[
    "Header",
    "Version",
    "Piece",
    "SaveRecord",
    "SaveProgress",
    "Search",
    "ToolRuns",
    "Run",
    "DeviceCopy",
    "Uncommitted",
    "Shown",
    "TurnRecord",
    "Cursor",
    "UnreadableRow",
];

/// Values that are handed over whole: what is stored or broadcast, and groups of arguments.
const PLAIN_DATA: &[&str] = &[
    "Generation",
    "Stamp",
    "Work",
    "ThreadSummary",
    "FirstPrompt",
    "InboxEntry",
    "Receipt",
    "StoredMessage",
    "Findings",
    "UnreadableRecord",
    "Leftovers",
    "Change",
    "Presence",
    "Sighting",
    "TurnEnd",
    "Sources",
];

/// These show their parts, each of which keeps its own state private.
const BUNDLES: &[&str] = &["Thread", "Owner"];

type Module = Vec<String>;

#[derive(Default)]
struct File {
    module: Module,
    /// Every path that it names, from the crate's root.
    paths: Vec<Module>,
    /// What it passes on under its own name, and from where.
    reexports: BTreeMap<String, Module>,
    implemented: BTreeSet<String>,
    with_public_fields: Vec<String>,
    lent_mutably: BTreeSet<String>,
}

impl File {
    fn note_loans(&mut self, visibility: &Visibility, signature: &Signature) {
        if matches!(visibility, Visibility::Public(_)) {
            Loans(&mut self.lent_mutably).visit_return_type(&signature.output);
        }
    }

    fn absolute(&self, path: &[String]) -> Option<Module> {
        match path.split_first()? {
            (first, rest) if first == "crate" => Some(rest.to_vec()),
            (first, rest) if first == "super" => Some([self.module.split_last()?.1, rest].concat()),
            _ => Some([&self.module, path].concat()),
        }
    }
}

fn paths_in(tree: &UseTree, prefix: &[String]) -> Vec<Module> {
    let with = |name: &Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => paths_in(&path.tree, &with(&path.ident)),
        UseTree::Name(name) => vec![with(&name.ident)],
        UseTree::Rename(rename) => vec![with(&rename.ident)],
        UseTree::Glob(_) => vec![[prefix, &["*".to_owned()]].concat()],
        UseTree::Group(group) => {
            group.items.iter().flat_map(|tree| paths_in(tree, prefix)).collect()
        }
    }
}

fn name_of(ty: &Type) -> Option<String> {
    let Type::Path(ty) = ty else { return None };
    Some(ty.path.segments.last()?.ident.to_string())
}

impl Visit<'_> for File {
    /// An inline module is a file's unit tests.
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_item_use(&mut self, item: &ItemUse) {
        for path in paths_in(&item.tree, &[]) {
            let Some(path) = self.absolute(&path) else { continue };
            if !matches!(item.vis, Visibility::Inherited) {
                self.reexports.insert(path.last().unwrap().clone(), path.clone());
            }
            self.paths.push(path);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Module = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if names.len() > 1 && ["crate", "super"].contains(&names[0].as_str()) {
            self.paths.extend(self.absolute(&names));
        }
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, item: &ItemImpl) {
        self.implemented.extend(name_of(&item.self_ty));
        visit::visit_item_impl(self, item);
    }

    fn visit_item_struct(&mut self, item: &ItemStruct) {
        let is_public = |visibility: &Visibility| matches!(visibility, Visibility::Public(_));
        if is_public(&item.vis) && item.fields.iter().any(|field| is_public(&field.vis)) {
            self.with_public_fields.push(item.ident.to_string());
        }
        visit::visit_item_struct(self, item);
    }

    fn visit_item_fn(&mut self, item: &ItemFn) {
        self.note_loans(&item.vis, &item.sig);
        visit::visit_item_fn(self, item);
    }

    fn visit_impl_item_fn(&mut self, item: &ImplItemFn) {
        self.note_loans(&item.vis, &item.sig);
        visit::visit_impl_item_fn(self, item);
    }
}

/// Collects the types that are named behind a `&mut`.
struct Loans<'a>(&'a mut BTreeSet<String>);

impl Visit<'_> for Loans<'_> {
    fn visit_type_reference(&mut self, reference: &TypeReference) {
        self.0.extend(reference.mutability.and(name_of(&reference.elem)));
    }
}

fn read_folder(folder: &Path, module: &[String], files: &mut BTreeMap<Module, File>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            read_folder(&path, &module, files);
        } else {
            let mut file = File { module: module.clone(), ..File::default() };
            file.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
            files.insert(module, file);
        }
    }
}

fn sources() -> BTreeMap<Module, File> {
    let mut files = BTreeMap::new();
    for folder in ["content", "stream", "machine", "browser"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
        read_folder(&path, &[folder.to_owned()], &mut files);
    }
    files
}

/// The file that defines what a path names, wherever it is passed on.
fn definer<'a>(files: &'a BTreeMap<Module, File>, path: &[String]) -> Option<&'a File> {
    let length = (1..=path.len()).rfind(|length| files.contains_key(&path[..*length]))?;
    let file = &files[&path[..length]];
    match path.get(length).and_then(|name| file.reexports.get(name)) {
        Some(source) => definer(files, source),
        None => Some(file),
    }
}

fn imports<'a>(files: &'a BTreeMap<Module, File>, file: &File) -> BTreeSet<&'a Module> {
    let imported = file.paths.iter().filter_map(|path| Some(&definer(files, path)?.module));
    imported.filter(|module| **module != file.module).collect()
}

/// `None` for the machine's own `mod.rs`, which only passes its layers on to the browser.
fn layer_of(module: &[String]) -> Option<&str> {
    module.get(usize::from(module[0] == "machine")).map(String::as_str)
}

fn row_of(layer: &str) -> usize {
    let row = LAYERS.iter().position(|row| row.contains(&layer));
    row.unwrap_or_else(|| panic!("`{layer}` is in no layer"))
}

#[test]
fn a_layer_imports_only_earlier_ones() {
    let files = sources();
    for file in files.values() {
        let Some(layer) = layer_of(&file.module) else { continue };
        for imported in imports(&files, file) {
            let is_allowed = match layer_of(imported) {
                Some(other) => other == layer || row_of(other) < row_of(layer),
                None => layer == "browser",
            };
            assert!(is_allowed, "{} imports {}", file.module.join("::"), imported.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = sources();
    let mut left: BTreeMap<_, _> =
        files.iter().map(|(module, file)| (module, imports(&files, file))).collect();
    // What remains, once no file at either end of a chain can be taken away, is a circle.
    while let Some(end) = left.iter().find_map(|(module, imported)| {
        let imports_none = imported.iter().all(|other| !left.contains_key(other));
        (imports_none || left.values().all(|others| !others.contains(module))).then_some(*module)
    }) {
        left.remove(end);
    }
    let circle: Vec<String> = left.keys().map(|module| module.join("::")).collect();
    assert_eq!(circle, Vec::<String>::new());
}

#[test]
fn no_type_is_implemented_across_many_files() {
    let files = sources();
    let mut places: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for file in files.values() {
        for name in &file.implemented {
            places.entry((&file.module[0], name)).or_default().push(file.module.join("::"));
        }
    }
    for ((_, name), files) in places {
        assert!(files.len() <= MOST_FILES_FOR_A_TYPE, "`{name}` is implemented in {files:?}");
    }
}

#[test]
fn no_layer_can_change_the_fields_of_another() {
    for file in sources().values() {
        if layer_of(&file.module)
            .is_none_or(|layer| DATA_LAYERS.contains(&layer) || layer == "browser")
        {
            continue;
        }
        for name in &file.with_public_fields {
            let is_listed = [READ_ONLY, PLAIN_DATA, BUNDLES].concat().contains(&name.as_str());
            assert!(is_listed, "`{name}` has public fields");
        }
        for name in &file.lent_mutably {
            assert!(!READ_ONLY.contains(&name.as_str()), "`{name}` is lent to be changed");
        }
    }
}
