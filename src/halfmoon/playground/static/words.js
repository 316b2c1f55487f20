// Every word on the page, in English and in Chinese.

const WORDS = {
  title: ["halfmoon playground", "halfmoon 实验台"],
  play: ["Play", "开始"],
  pause: ["Pause", "暂停"],
  step: ["One step", "单步"],
  reset: ["Reset", "重置"],
  python: ["Show Python", "查看 Python"],
  python_title: ["The Python that repeats this run", "重现本次训练的 Python 代码"],
  model: ["Download model", "下载模型"],
  copy: ["Copy", "复制"],
  close: ["Close", "关闭"],

  data: ["Data", "数据"],
  choose_file: ["Open a table…", "打开表格…"],
  reading: ["How to read the file", "文件读取方式"],
  recipe: ["Network and training", "网络与训练"],
  rival: ["Race", "对比"],
  layer: ["Layer {layer}", "隐层 {layer}"],
  neurons: ["Neurons in hidden layer {layer}", "隐层 {layer} 的神经元数"],
  activation: ["Activation of hidden layer {layer}", "隐层 {layer} 的激活函数"],
  remove: ["Remove hidden layer {layer}", "删除隐层 {layer}"],
  add_layer: ["Add a hidden layer", "添加隐层"],
  none: ["(none)", "（无）"],
  automatic: ["automatic", "自动"],

  setting_data: ["Problem", "问题"],
  setting_radius: ["Radius r", "半径 r"],
  setting_width: ["Width w", "宽度 w"],
  setting_distance: ["Distance d", "距离 d"],
  setting_noise: ["Noise", "噪声"],
  setting_size: ["Points", "样本数"],
  setting_first: ["First input", "输入一"],
  setting_second: ["Second input", "输入二"],
  setting_target: ["Target", "目标"],
  setting_task: ["The target is", "目标类型"],
  setting_sheet: ["--sheet", "--sheet"],
  setting_header: ["--header", "--header"],
  setting_encoding: ["--encoding", "--encoding"],
  setting_decimal: ["--decimal", "--decimal"],
  setting_dates: ["--dates", "--dates"],
  setting_case: ["--case", "--case"],
  setting_hidden: ["Hidden layers", "隐层"],
  setting_output: ["Output, loss", "输出与损失"],
  setting_init: ["Start within ±", "初始权值 ±"],
  setting_optimizer: ["Optimizer", "优化算法"],
  setting_learning_rate: ["Learning rate", "学习率"],
  setting_batch_size: ["Batch size", "批大小"],
  setting_race: ["Race against a second setting, B", "与另一组设置 B 对比"],
  setting_speed: ["Pace", "速度"],
  setting_lang: ["Language", "语言"],

  "data=moons": ["Double moon", "双月"],
  "data=sine": ["1 + sin(πp/4)", "1 + sin(πp/4)"],
  "data=homework": ["1 + sin(6πp/4)", "1 + sin(6πp/4)"],
  "data=xor": ["XOR", "异或"],
  "data=spirals": ["Two spirals", "双螺旋"],
  "data=table": ["Your own table", "自己的表格"],
  "task=classification": ["classes", "类别"],
  "task=regression": ["a quantity", "数值"],
  "output=tanh": ["tanh, squared", "tanh，平方误差"],
  "output=sigmoid": ["sigmoid, squared", "sigmoid，平方误差"],
  "output=softmax": ["cross-entropy", "交叉熵"],
  "optimizer=sgd": ["Gradient descent", "梯度下降"],
  "optimizer=adam": ["Adam", "Adam"],
  "optimizer=rprop": ["Rprop", "Rprop（弹性 BP）"],
  "optimizer=lm": ["Levenberg-Marquardt", "Levenberg-Marquardt"],
  "optimizer=bayes": ["Bayesian regularisation", "贝叶斯正则化"],
  "batch_size=all": ["all rows", "全部样本"],
  "speed=0.25": ["slow", "慢"],
  "speed=1": ["normal", "正常"],
  "speed=4": ["fast", "快"],
  "lang=en": ["English", "English"],
  "lang=zh": ["中文", "中文"],

  try: ["Try", "试一试"],
  lesson_minima: ["Local minima: four neurons", "局部极小：四个神经元"],
  lesson_race: ["A race on the spirals", "双螺旋上的对比"],
  lesson_homework: ["Why the homework fails", "作业题为何学不会"],
  lesson_symmetry: ["Starting from zeros", "从全零权值开始"],
  lesson_rate: ["Too high a rate", "学习率过大"],

  boundary: ["Boundary of seed {seed}", "种子 {seed} 的决策边界"],
  fit: ["Fit of seed {seed}", "种子 {seed} 的拟合"],
  seed: ["Seed {seed}", "种子 {seed}"],
  seeds: ["16 random starts", "16 组随机初值"],
  seeds_note: ["Each with its training loss. Choose one.", "数字为训练损失，可任选一个查看。"],
  loss: ["Loss", "损失"],
  epochs: ["epoch", "轮次"],
  epoch: ["epoch {epochs}", "第 {epochs} 轮"],
  accuracy: ["{share}% of test rows right", "测试正确率 {share}%"],
  rmse: ["test RMSE {error}", "测试均方根误差 {error}"],
  training: ["training", "训练"],
  test: ["test", "测试"],
  training_rows: ["{rows} training", "训练 {rows}"],
  test_rows: ["{rows} test", "测试 {rows}"],
  other_seeds: ["other seeds", "其他种子"],
  diverged: ["diverged", "发散"],
  stopped_diverged: ["diverged", "已发散"],
  stopped_converged: ["converged", "已收敛"],
  stopped_epochs: ["finished", "已结束"],
  network: ["The network of seed {seed}", "种子 {seed} 的网络"],
  network_note: [
    "Each square shows what a neuron responds to. Orange is positive and blue negative; a thick line is a large weight. Point at a neuron for its numbers.",
    "每个方块显示一个神经元的响应。橙色为正，蓝色为负；线越粗，权值越大。指向神经元可查看数值。",
  ],

  worked: ["The step on training row {row}", "第 {row} 个训练样本上的一步"],
  notation: [
    "p is the scaled input and t the target. A matrix has a bracket for each neuron; ' is the transpose, and * multiplies element by element.",
    "p 为缩放后的输入，t 为目标。矩阵的每个方括号对应一个神经元；' 表示转置，* 表示逐元素相乘。",
  ],
  not_textbook: [
    "This is one row's share of the gradient. The new weights are the optimizer's, from the whole batch. For the textbook's step, choose gradient descent with batch size 1.",
    "这里是单个样本对梯度的贡献；新权值由优化算法根据整批样本算出。要看教材中的更新，请选择梯度下降并把批大小设为 1。",
  ],
  given: ["Given", "已知"],
  forward: ["Forward: net inputs n and outputs a", "前向传播：净输入 n 与输出 a"],
  error: ["Error", "误差"],
  backward: ["Backward: the sensitivities d = dF/dn", "反向传播：敏感度 d = dF/dn"],
  update: ["Update", "更新"],
  command: ["The same step on the command line", "在命令行中重现这一步"],

  starting: ["Starting. The very first time, compiling for this processor takes about half a minute.", "正在启动。首次运行需要为本机处理器编译，约半分钟。"],
  closed: ["The playground has stopped. Run halfmoon play again, and reload this page.", "实验台已停止。请重新运行 halfmoon play，然后刷新本页。"],
  many_tabs: ["The playground is open in {limit} tabs, which is the limit. Close one, and reload this page.", "实验台已在 {limit} 个标签页中打开，达到上限。请关闭一个后刷新本页。"],
  some_diverged: ["Networks that diverged: {count}. Lower the learning rate or the starting range.", "有 {count} 个网络发散。请减小学习率或初始权值范围。"],
  refused: ["Not offered here, and left at its default: {names}.", "以下设置的取值无效，已恢复默认值：{names}。"],
  many_weights: ["This network has {weights} weights, and the limit here is {limit}. Use fewer neurons.", "该网络有 {weights} 个权值，超过上限 {limit}。请减少神经元。"],
  slow_step: ["A step with {weights} weights on {rows} rows is too slow to watch. Use fewer neurons, or Adam with small batches.", "{weights} 个权值、{rows} 个样本的单步计算太慢。请减少神经元，或改用小批量的 Adam。"],
  no_file: ["Open a table. A link holds the settings, but never the file.", "请打开一个表格。链接只保存设置，不包含文件。"],
  large_file: ["The file is larger than {limit} MB, which is the limit here. halfmoon fit takes larger ones.", "文件超过 {limit} MB 的上限。更大的文件请用 halfmoon fit。"],
  many_rows: ["The table has {rows} rows, and the limit here is {limit}. halfmoon fit takes more.", "表格有 {rows} 行，超过上限 {limit}。更大的表格请用 halfmoon fit。"],
  few_columns: ["{name} needs a column of numbers to learn from, and another column as the target.", "{name} 至少需要一列数值作为输入，另一列作为目标。"],
  same_column: ["Choose a different column for each input and for the target.", "请为每个输入和目标选择不同的列。"],
  one_input: ["Classes are drawn over two inputs. Choose a second input.", "分类需要两个输入。请选择输入二。"],
  unreadable: ["The file could not be read. {reason}", "无法读取文件。{reason}"],
  unusable: ["That cannot be used: {reason}", "无法使用：{reason}"],
};

let language = 0;

export const say = (key, values = {}) => WORDS[key][language].replace(/\{(\w+)\}/g, (_, name) => values[name]);

/** A choice in words, or as it is spelled if it has none. */
export const wordFor = (setting, value) => WORDS[`${setting}=${value}`]?.[language] ?? (value || say("automatic"));

export function translate(within) {
  for (const part of within.querySelectorAll("[data-say]")) part.textContent = say(part.dataset.say);
}

export function speak(code) {
  language = Number(code === "zh");
  document.documentElement.lang = ["en", "zh-CN"][language];
  translate(document);
}
