// A bus master that a test commands through a pipe. A command is a letter and three hexadecimal numbers:
//
//   w address data strobes    queue a write
//   r address 0 0             queue a read
//   g 0 0 0                   make the queued accesses, and print `w FAILED` or `r FAILED DATA` for each
//   i cycles 0 0              wait so long, or until the interrupt
//   x 0 0 0                   reset for one cycle
//
// The last three end by printing `irq LEVEL`. The master dawdles at random on every channel, and
// prints `violation` if the wrapper breaks a rule of the bus. TOP is the wrapper's module.
module bus_bench;
    reg  clk = 0, reset = 1;
    wire irq;

    always #1 clk = !clk;

    reg [31:0] write_addresses [0:255], write_words [0:255], read_addresses [0:255];
    reg [3:0]  strobes [0:255];
    reg [7:0]  writes = 0, reads = 0, written = 0, read = 0;
    reg [31:0] dice = 1;

    always @(posedge clk) dice <= dice * 1664525 + 1013904223;

    task require(input holds, input [8*40-1:0] rule);
        if (holds !== 1'b1 && !reset) $display("violation: %0s", rule);
    endtask

`ifdef AXI
    reg         awvalid = 0, wvalid = 0, arvalid = 0, bready = 0, rready = 0;
    reg  [7:0]  aw = 0, w = 0, ar = 0;  // the handshakes so far
    wire        awready, wready, arready, bvalid, rvalid;
    wire [1:0]  bresp, rresp;
    wire [31:0] rdata;

    // What is not valid is noise.
    `TOP wrapper (
        .aclk(clk), .aresetn(!reset), .irq(irq),
        .s_axi_awvalid(awvalid), .s_axi_awready(awready), .s_axi_awprot(dice[31:29]),
        .s_axi_awaddr(awvalid ? write_addresses[aw][4:0] : dice[31:27]),
        .s_axi_wvalid(wvalid), .s_axi_wready(wready),
        .s_axi_wdata(wvalid ? write_words[w] : dice), .s_axi_wstrb(wvalid ? strobes[w] : dice[31:28]),
        .s_axi_bvalid(bvalid), .s_axi_bready(bready), .s_axi_bresp(bresp),
        .s_axi_arvalid(arvalid), .s_axi_arready(arready), .s_axi_arprot(dice[31:29]),
        .s_axi_araddr(arvalid ? read_addresses[ar][4:0] : dice[31:27]),
        .s_axi_rvalid(rvalid), .s_axi_rready(rready), .s_axi_rdata(rdata), .s_axi_rresp(rresp)
    );

    wire [7:0] next_aw = aw + (awvalid && awready), next_w = w + (wvalid && wready);
    wire [7:0] next_ar = ar + (arvalid && arready);
    reg        b_stalled = 0, r_stalled = 0;
    reg [1:0]  last_b;
    reg [33:0] last_r;

    always @(posedge clk) begin
        {aw, w, ar} <= {next_aw, next_w, next_ar};
        if (!awvalid || awready) awvalid <= next_aw != writes && dice[31];
        if (!wvalid || wready) wvalid <= next_w != writes && dice[29];
        if (!arvalid || arready) arvalid <= next_ar != reads && dice[27];
        {bready, rready} <= {dice[25], dice[23]};

        if (bvalid && bready) begin
            $display("w %0h", bresp[1]);
            written <= written + 1;
        end
        if (rvalid && rready) begin
            $display("r %0h %0h", rresp[1], rdata);
            read <= read + 1;
        end

        {b_stalled, last_b} <= {bvalid && !bready, bresp};
        {r_stalled, last_r} <= {rvalid && !rready, rresp, rdata};
        require(!b_stalled || bvalid && bresp == last_b, "B holds until it is taken");
        require(!r_stalled || rvalid && {rresp, rdata} == last_r, "R holds until it is taken");
        require(!bvalid || aw != written && w != written && !bresp[0], "B follows AW and W");
        require(!rvalid || ar != read && !rresp[0], "R follows AR");
        require(rvalid || rdata == 0, "data shows only in an answer");
    end
`else
    reg         cyc = 0, stb = 0, we = 0;
    wire        ack, err;
    wire [31:0] data;
    wire [31:0] address = we ? write_addresses[written] : read_addresses[read];

    `TOP wrapper (
        .clk_i(clk), .rst_i(reset), .irq(irq),
        .cyc_i(cyc), .stb_i(stb || !cyc && dice[21]), .we_i(stb ? we : dice[23]),
        .adr_i(stb ? address[4:2] : dice[31:29]),
        .sel_i(stb && we ? strobes[written] : dice[31:28]),
        .dat_i(stb && we ? write_words[written] : dice), .dat_o(data), .ack_o(ack), .err_o(err)
    );

    wire       ends = ack || err;
    wire [7:0] next_written = written + (ends && we), next_read = read + (ends && !we);
    wire       begins = (next_written != writes || next_read != reads) && dice[31];

    always @(posedge clk) begin
        {written, read} <= {next_written, next_read};
        if (!stb || ends) begin
            {cyc, stb} <= {begins || dice[29], begins};
            we <= next_read == reads || next_written != writes && dice[27];
        end
        if (ends && we) $display("w %0h", err);
        if (ends && !we) $display("r %0h %0h", err, data);

        require(!(ack && err), "ACK or ERR, and not both");
        require(!ends || cyc && stb, "an answer needs CYC and STB");
        require(ack && !we || data == 0, "data shows only in an answer");
    end
`endif

    reg [7:0]  letter;
    reg [31:0] first, second, third, waited;

    initial begin
        repeat (2) @(negedge clk);
        reset = 0;
        while ($fscanf(32'h8000_0000, " %c %h %h %h", letter, first, second, third) == 4) begin
            case (letter)
                "w": begin
                    {write_addresses[writes], write_words[writes]} = {first, second};
                    strobes[writes] = third[3:0];
                    writes = writes + 1;
                end
                "r": begin
                    read_addresses[reads] = first;
                    reads = reads + 1;
                end
                "g": begin
                    for (waited = 0; waited < 10000 && {written, read} != {writes, reads}; waited = waited + 1)
                        @(negedge clk);
                    require(waited < 10000, "every access is answered");
                end
                "i": for (waited = 0; waited < first && !irq; waited = waited + 1) @(negedge clk);
                "x": begin
                    reset = 1;
                    @(negedge clk) reset = 0;
                end
            endcase
            if (letter != "w" && letter != "r") begin
                $display("irq %0h", irq);
                $fflush;
            end
        end
        $finish;
    end
endmodule
